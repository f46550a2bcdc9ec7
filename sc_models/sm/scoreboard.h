// The scoreboard: which registers and flags of each path await a result.
//
// An instruction issues only when none that it reads or writes does, which rules out
// read-after-write and write-after-write. Write-after-read cannot happen, because sources are read
// within four cycles of issue and no result is written that soon.
//
// A warp's two paths have different lanes, so neither waits for the other's results. But a path
// that takes lanes from the other inherits the results that are then in flight.
#pragma once

#include <array>

#include "sc_models/sm/decoder.h"
#include "sc_models/sm/unit.h"

namespace smx::sm {

class Scoreboard : public sc_module {
 public:
  explicit Scoreboard(const sc_module_name& name) : sc_module(name) {}

  void reset() { state_ = {}; }
  void launch(unsigned warp) { state_.heirs &= ~bit(warp); }

  void reserve(Path path, const Decoded& issued) { own(path).of(issued).add(issued.writes); }

  void release(Path path, const Decoded& done) {
    own(path).of(done).remove(done.writes);
    if (has_bit(state_.heirs, path.warp)) inherited(path.other()).of(done).remove(done.writes);
  }

  void inherit(Path heir) {
    inherited(heir) = own(heir.other());
    state_.heirs |= bit(heir.warp);
  }

  // The two kinds of result are kept apart only to tell the stall reasons apart.
  struct Waits {
    bool arithmetic;
    bool memory;
  };
  Waits waits(Path path, const Decoded& next) const {
    const Waits own = state_.own[path.number][path.warp].hold_up(next);
    if (!has_bit(state_.heirs, path.warp)) [[likely]]
      return own;
    const Waits inherited = state_.inherited[path.number][path.warp].hold_up(next);
    return {own.arithmetic || inherited.arithmetic, own.memory || inherited.memory};
  }
  bool allows(Path path, const Decoded& next) const {
    const auto [arithmetic, memory] = waits(path, next);
    return !arithmetic && !memory;
  }
  bool empty(unsigned warp) const {
    return state_.own[0][warp].empty() && state_.own[1][warp].empty();
  }

  // For waveforms: all that is pending on either path.
  void show(unsigned warp, std::array<uint64_t, 4>& registers, uint16_t& flags) const {
    const auto& [a, b] = state_.own[0][warp];
    const auto& [c, d] = state_.own[1][warp];
    for (unsigned i = 0; i < registers.size(); ++i)
      registers[i] = a.registers[i] | b.registers[i] | c.registers[i] | d.registers[i];
    flags = a.flags | b.flags | c.flags | d.flags;
  }

 private:
  struct Pending {
    RegisterSet arithmetic;
    RegisterSet memory;

    RegisterSet& of(const Decoded& writer) {
      return writer.unit == Unit::Memory ? memory : arithmetic;
    }
    Waits hold_up(const Decoded& next) const {
      return {arithmetic.overlaps(next.needs), memory.overlaps(next.needs)};
    }
    bool empty() const { return arithmetic.empty() && memory.empty(); }
  };

  Pending& own(Path path) { return state_.own[path.number][path.warp]; }
  Pending& inherited(Path path) { return state_.inherited[path.number][path.warp]; }

  struct State {
    WarpMask heirs = 0;  // Warps that may have inherited results.
    ForEachPath<Pending> own{};
    ForEachPath<Pending> inherited{};
  } state_;
};

}  // namespace smx::sm
