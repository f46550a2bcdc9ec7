// A quarter of the SM: one warp scheduler, with its warps, registers and execution units.
#pragma once

#include <array>
#include <cstdint>

#include "sc_models/sm/barriers.h"
#include "sc_models/sm/divergence.h"
#include "sc_models/sm/instruction_buffer.h"
#include "sc_models/sm/load_store_unit.h"
#include "sc_models/sm/operand_collector.h"
#include "sc_models/sm/pairing.h"
#include "sc_models/sm/path_turns.h"
#include "sc_models/sm/register_file.h"
#include "sc_models/sm/replay_timers.h"
#include "sc_models/sm/scheduler.h"
#include "sc_models/sm/scoreboard.h"
#include "sc_models/sm/writeback.h"

namespace smx::sm {

class Partition : public sc_module, public InHugePages {
 public:
  // The parts of the SM that all partitions use.
  struct Shared {
    InstructionCache& instruction_cache;
    ConstantCache& constant_cache;
    Barriers& barriers;
    LoadStoreUnit& load_store_unit;
    Writeback& writeback;
  };

  Partition(const sc_module_name& name, const Settings& settings, unsigned sm, unsigned index,
            const Shared& shared);

  void reset();

  // A cycle, in the order of these calls. Each is made on every partition before the next.
  void fetch_and_issue(uint64_t cycle, bool memory_queue_open, IssueProbe& probe);
  bool resolve_and_retire(uint64_t cycle);  // True if a warp retired.
  void memory_pass(const LoadStoreUnit::Progress& pass);
  void release(const Issued& done);
  void launch(const WarpLaunch& launch);
  // The first cycle in which it may act, unless the rest of the SM does first.
  uint64_t next_event() const {
    return (divergence_.resolving()[0] | divergence_.resolving()[1] | state_.done) != 0
               ? 0
               : rest_.until;
  }
  Policy& policy() { return scheduler_.policy(); }

  void look_inside(uint64_t cycle, SmInsides& insides) const;

  // For the context port.
  void freeze(unsigned warp) { state_.frozen |= bit(warp); }
  void thaw() {
    state_.frozen = state_.stopped = 0;
    wake();
  }
  unsigned release_frozen();  // Returns how many warps left.
  bool stop_frozen();         // Before a cycle's issue. True while one has not drained.
  Lanes read_context(unsigned warp, const ContextCommand& command);
  void write_context(unsigned warp, const ContextCommand& command);

 private:
  struct Warp {
    const Decoded* next = nullptr;    // If it is fetched.
    uint8_t memory_instructions = 0;  // Issued, and not yet through the load/store queue.
    uint32_t shared_base = 0;
    uint64_t local_base = 0;
    std::array<uint64_t, kConstantBanks> constant_base{};
    std::array<uint32_t, 3> block_id{};
  };

  struct UnitTiming {
    unsigned passes;  // Cycles that one warp occupies the unit.
    unsigned latency;
    WritePort write_port;
    Port port;
  };

  struct Blame {
    Stall reason;
    WarpMask warps;
  };

  Path current(unsigned warp) const { return {warp, path_turns_.turn(warp)}; }
  WarpMask resolving() const { return path_turns_.current(divergence_.resolving()); }
  void look_at_next(unsigned warp);
  void look_at_results(unsigned warp);
  void note_if_done(unsigned warp);
  WarpMask stoppable() const;
  WarpMask able_warps(bool on_other_path) const;
  void pass_turns(WarpMask warps);
  bool drained(unsigned warp) const {
    return warps_[warp].memory_instructions == 0 && scoreboard_.empty(warp);
  }
  WarpMask wanting(Port port) const { return state_.kinds[static_cast<unsigned>(port)]; }
  uint64_t& free_at(Port port) { return state_.free_at[static_cast<unsigned>(port)]; }
  WarpMask without_port(uint64_t cycle, bool memory_queue_open) const;
  void rest(uint64_t cycle, WarpMask with_operands, WarpMask replaying);
  void wake() { rest_.until = 0; }
  void issue(uint64_t cycle, bool memory_queue_open, IssueProbe& probe);
  void issue_from(uint64_t cycle, unsigned warp, bool memory_queue_open, IssueProbe& probe);
  Blame stall_reason(WarpMask running, WarpMask with_operands, WarpMask replaying) const;
  void show_stall(Blame blame, IssueProbe& probe) const;
  LaneMask dispatch(uint64_t cycle, const Issued& issued, const uint64_t* constants,
                    bool shared_alu);
  uint64_t scalar(uint64_t cycle, const Issued& issued, const uint64_t* constants) const;
  uint32_t special_register(uint64_t cycle, const Issued& issued) const;
  void dispatch_memory(uint64_t cycle, const Issued& issued, LaneMask lanes);
  void dispatch_control(uint64_t cycle, const Issued& issued, LaneMask lanes, uint32_t b);
  void resolve(const Divergence::Resolution& resolution);
  uint8_t slot_of(unsigned warp) const { return warp * schedulers_ + index_; }

  const unsigned sm_;
  const unsigned index_;
  const unsigned schedulers_;
  const unsigned issue_interval_;
  const bool dual_issue_;
  const bool shared_alu_;
  const std::array<UnitTiming, 4> timing_;  // Indexed by Unit.
  const Shared shared_;

  struct State {
    WarpMask resident = 0;
    WarpMask exited = 0;
    WarpMask done = 0;   // Exited, and with nothing in flight.
    WarpMask stuck = 0;  // Its lanes wait for each other.
    WarpMask frozen = 0;
    WarpMask stopped = 0;  // Frozen, and without a lock or a second path.
    WarpMask constant_parked = 0;
    WarpMask queued = 0;  // It has memory instructions.
    // About each warp's next instruction, kept up to date by look_at_next().
    WarpMask fetched = 0;
    WarpMask arithmetic_wait = 0;
    WarpMask memory_wait = 0;
    Kinds kinds{};

    std::array<uint64_t, kPorts> free_at{};
    uint64_t next_issue_at = 0;
    uint64_t all_free_at = 0;
  } state_;

  // After a stall with no fetch, every cycle is the same until something happens, and is skipped.
  struct Rest {
    uint64_t until = 0;
    WarpMask at_barrier = 0;
    bool ends_with_open_queue = false;
    WarpMask replaying = 0;  // These pay for the skipped cycles afterwards,
    uint64_t since = 0;      // of which this is the first.
  } rest_;
  std::array<Warp, kMaxSchedulerWarps> warps_{};

  Scheduler scheduler_;
  PathTurns path_turns_;
  OperandCollector operand_collector_;
  InstructionBuffer instruction_buffer_;
  Scoreboard scoreboard_;
  ReplayTimers replay_timers_;
  Divergence divergence_;
  RegisterFile register_file_;
};

}  // namespace smx::sm
