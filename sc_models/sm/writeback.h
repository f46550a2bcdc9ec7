// Results in flight.
//
// This model computes a result and stores it as soon as it can, which no other instruction can see
// while the scoreboard holds the register. What takes time is the scoreboard's release, and the
// write's appearance in the probe.
#pragma once

#include <cstdint>

#include "sc_models/sm/decoder.h"
#include "sc_models/sm/delay_line.h"
#include "sc_models/sm/unit.h"
#include "sc_models/sm_interface.h"

namespace smx::sm {

// An instruction that has issued.
struct Issued {
  const Decoded* decoded = nullptr;
  WarpState* state = nullptr;
  uint32_t pc = 0;
  uint8_t scheduler = 0;
  uint8_t warp = 0;  // Among its scheduler's.
  uint8_t slot = 0;  // Among the SM's.
  uint8_t path_number = 0;

  Path path() const { return {warp, path_number}; }
};

class Writeback : public sc_module {
 public:
  explicit Writeback(const sc_module_name& name) : sc_module(name) {}

  void reset() {
    releases_ = {};
    writes_ = {};
  }
  void watch() { watching_ = true; }

  void release_at(uint64_t cycle, const Issued& issued) { releases_.add(cycle, issued); }

  void show_at(uint64_t cycle, WritePort port, const Issued& issued, LaneMask lanes) {
    if (watching_) writes_.add(cycle, {issued, lanes, port});
  }

  const Issued* shown_at(uint64_t cycle, unsigned scheduler, WritePort port) const {
    for (const Write& write : writes_.due_at(cycle)) {
      if (write.port == port && write.issued.scheduler == scheduler) return &write.issued;
    }
    return nullptr;
  }

  uint64_t next_event(uint64_t cycle) const {
    return watching_ ? cycle : releases_.next_due(cycle);
  }

  template <typename Release>
  void release(uint64_t cycle, Release release) {
    releases_.take(cycle, release);
  }

  // This cycle's writes, or null if nobody watches.
  const WriteProbes* probe(uint64_t cycle) {
    if (!watching_) return nullptr;
    for (auto& ports : probes_) {
      for (WriteProbe& port : ports) port.valid = false;
    }
    writes_.take(cycle, [this](const Write& write) { show(write); });
    return &probes_;
  }

 private:
  struct Write {
    Issued issued;
    LaneMask lanes;
    WritePort port;
  };

  void show(const Write& write) {
    const Decoded& decoded = *write.issued.decoded;
    const WarpState& state = *write.issued.state;
    WriteProbe& probe = probes_[write.issued.scheduler][static_cast<unsigned>(write.port)];
    probe.valid = decoded.d_width != 0 || decoded.predicate_out != kTruePredicate;
    probe.warp = write.issued.slot;
    probe.pc = write.issued.pc;
    probe.lanes = write.lanes;
    probe.reg = decoded.instruction.d;
    probe.width = decoded.d_width;
    probe.predicate = decoded.predicate_out;
    probe.predicate_value = state.predicates[probe.predicate];
    for (unsigned i = 0; i < probe.width; ++i) probe.values[i] = state.registers[probe.reg + i];
  }

  bool watching_ = false;
  DelayLine<Issued, 128> releases_;
  DelayLine<Write, 32> writes_;
  WriteProbes probes_{};
};

}  // namespace smx::sm
