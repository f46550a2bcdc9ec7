// The load/store unit's cycle when it has a request buffer.
//
// A load that L1 may cache goes into the buffer, a line a cycle, whatever else the unit does. Other
// instructions make their passes as usual, and take turns with the buffer's requests.
#include "sc_models/sm/load_store_unit.h"

namespace smx::sm {

LoadStoreUnit::Progress LoadStoreUnit::pass_with_buffer(uint64_t cycle, bool free, bool may_send,
                                                        SmOutputs& outputs) {
  free = free && pass_timing_.rested(cycle);
  const MemoryInstruction* head = memory_queue_.head(cycle);
  if (head != nullptr && !head_.started) start(*head, outputs);
  const bool buffers = head != nullptr && head->lanes != 0 && uses_l1(*head->issued.decoded);
  const bool held_up = head != nullptr && !buffers && must_follow_buffer(*head);
  const bool passes = head != nullptr && !buffers && !held_up;
  const bool drains = free && !request_buffer_.empty() && (buffers_turn_ || !passes);

  if (free && passes && !drains) {
    const LaneMask pending = head_.pending;
    const Progress progress = pass(cycle, may_send, outputs);
    buffers_turn_ |= progress.left_queue || head_.pending != pending;
    return progress;
  }

  const bool flushes_own = held_up && request_buffer_.holds_warp(head->issued.slot);
  const unsigned slot = flushes_own ? head->issued.slot : request_buffer_.lowest_slot();
  Progress progress;
  if (buffers && request_buffer_.has_room(head->issued.slot)) {
    const LaneMask lanes = next_lanes(*head);
    request_buffer_.push({head->issued, line_of(lanes), lanes, head_.pending, places_.offsets});
    outputs.request_buffered = true;
    progress = advance(*head, lanes, false);
  }
  if (drains && may_send && !miss_registers_.full()) drain(cycle, slot, outputs);
  return progress;
}

// A warp's accesses to device memory keep their order, and no store passes a load of its line: a
// barrier may lie between the two. What another SM could act on passes no load at all.
bool LoadStoreUnit::must_follow_buffer(const MemoryInstruction& head) const {
  const Decoded& decoded = *head.issued.decoded;
  if (request_buffer_.empty() || head.lanes == 0) return false;
  if (decoded.space == Space::Shared || decoded.space == Space::Constant) return false;
  if (request_buffer_.holds_warp(head.issued.slot)) return true;
  if (decoded.action == Action::Store) return request_buffer_.may_hold_line(line_of(head_.pending));
  return decoded.action != Action::Load;
}

void LoadStoreUnit::drain(uint64_t cycle, unsigned slot, SmOutputs& outputs) {
  const RequestBuffer::Load& load = request_buffer_.front(slot);
  Pass pass{cycle,          load.issued,  *load.issued.decoded,         outputs,
            load.remaining, load.offsets, request_buffer_.leader(slot), load.lanes,
            load.line};
  finish(pass, load_cached(pass, false));
  if (pass.lanes == 0) return;
  request_buffer_.pop(slot);
  buffers_turn_ = false;
}

}  // namespace smx::sm
