// A partition's side of the context port.
#include <bit>

#include "sc_models/sm/partition.h"

namespace smx::sm {

unsigned Partition::release_frozen() {
  const WarpMask leaving = state_.resident & state_.frozen;
  state_.resident &= ~leaving;
  shared_.barriers.release(index_, leaving);
  operand_collector_.end_run();
  thaw();
  return std::popcount(leaving);
}

WarpMask Partition::stoppable() const {
  WarpMask warps = state_.frozen & ~path_turns_.dual();
  for (const unsigned warp : SetBits(warps)) {
    if (shared_.load_store_unit.holds_lock(slot_of(warp))) warps &= ~bit(warp);
  }
  return warps;
}

bool Partition::stop_frozen() {
  wake();
  state_.stopped = stoppable();
  WarpMask busy = state_.exited | state_.stuck | resolving() | ~state_.stopped;
  for (const unsigned warp : SetBits(state_.stopped)) {
    if (!drained(warp)) busy |= bit(warp);
  }
  return (busy & state_.frozen & state_.resident) != 0;
}

Lanes Partition::read_context(unsigned warp, const ContextCommand& command) {
  switch (command.part) {
    case ContextPart::Predicates:
      return register_file_.saved_predicates(warp);
    case ContextPart::Paths:
      return divergence_.paths(warp).saved_paths();
    case ContextPart::LanePcs:
      return divergence_.paths(warp).saved_lane_pcs();
    case ContextPart::SyncMasks:
      return divergence_.paths(warp).saved_sync_masks();
    case ContextPart::Register:
      return register_file_.at(command.index);
    default:
      return {state_.resident >> warp & 1, instruction_buffer_.pc(current(warp))};
  }
}

void Partition::write_context(unsigned warp, const ContextCommand& command) {
  switch (command.part) {
    case ContextPart::Predicates:
      return register_file_.restore_predicates(warp, command.data);
    case ContextPart::Paths:
      return divergence_.paths(warp).restore_paths(command.data);
    case ContextPart::LanePcs:
      return divergence_.paths(warp).restore_lane_pcs(command.data);
    case ContextPart::SyncMasks:
      return divergence_.paths(warp).restore_sync_masks(command.data);
    case ContextPart::Register:
      register_file_.at(command.index) = command.data;
      return;
    default:
      return;
  }
}

}  // namespace smx::sm
