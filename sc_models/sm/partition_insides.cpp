// What a partition shows of itself in a waveform.
#include "sc_models/sm/partition.h"
#include "sc_models/sm_insides.h"

namespace smx::sm {

void Partition::look_inside(uint64_t cycle, SmInsides& insides) const {
  const WarpMasks masks{
      .resident = state_.resident,
      .exited = state_.exited,
      .resolving = resolving(),
      .running = state_.resident & ~state_.stuck & ~stoppable() & ~shared_.barriers.waiting(index_),
      .fetched = state_.fetched,
      .memory_wait = state_.memory_wait,
      .blocked = state_.arithmetic_wait,
      .constant_parked = state_.constant_parked,
      .owing = replay_timers_.owing()};
  for (unsigned warp = 0; warp < kMaxSchedulerWarps && warp * schedulers_ < kMaxWarps; ++warp) {
    SmInsides::Warp& shown = insides.warps[slot_of(warp)];
    shown.condition = masks.condition(warp);
    if (shown.condition != WarpCondition::Absent)
      scoreboard_.show(warp, shown.pending_registers, shown.pending_flags);
  }

  SmInsides::Partition& partition = insides.partitions[index_];
  partition.reader = slot_of(operand_collector_.warp());
  partition.reads = operand_collector_.reads(cycle);

  // This model computes at issue, so a unit's work is told from when its result is due.
  const auto work = [&](WritePort port, unsigned latency, unsigned passes) -> SmInsides::Work {
    for (unsigned pass = 0; pass < passes; ++pass) {
      const uint64_t due = cycle - pass - (kDispatchDelay + 1) + latency - 1;
      if (const Issued* issued = shared_.writeback.shown_at(due, index_, port))
        return {true, issued->slot, issued->pc};
    }
    return {};
  };
  for (unsigned unit = 0; unit < timing_.size(); ++unit)
    partition.units[unit] =
        work(timing_[unit].write_port, timing_[unit].latency, timing_[unit].passes);
  const SmInsides::Work lent = work(WritePort::SharedAlu, timing_[0].latency, 1);
  if (index_ % 2 == 0 || lent.busy) insides.shared_alus[index_ / 2] = lent;
}

}  // namespace smx::sm
