#include "sc_models/chip/block_slots.h"

#include <utility>

namespace smx {

void BlockSlots::start(const ResidentGrid& resident) {
  resident_ = &resident;
  block_warps_ = resident.grid.occupancy.block_warps;
  arrivals_.clear();
  announced_ = false;
  next_warp_ = 0;
  taken_ = 0;
  launch_.pc = resident.grid.entry_pc();
  launch_.constant_base = resident.grid.bank_base;
}

void BlockSlots::feed(SmInputs& inputs) {
  const Grid& grid = resident_->grid;
  if (!std::exchange(announced_, true)) {
    grid_start_ = {.shared_kb = static_cast<uint8_t>(grid.occupancy.shared_kb),
                   .wide_banks = grid.wide_banks,
                   .new_code = code_end_ != resident_->code_end};
    code_end_ = resident_->code_end;
    inputs.grid_start = &grid_start_;
    return;
  }

  if (next_warp_ == 0) {
    const unsigned slot = lowest_bit(~taken_);
    taken_ |= bit(slot);
    blocks_[slot] = arrivals_.front().block;
    launch_.block = slot;
    launch_.block_id = grid.block_id(blocks_[slot]);
    launch_.shared_base = slot * grid.occupancy.block_shared_bytes;
  }
  const unsigned warp = launch_.block * block_warps_ + next_warp_;
  launch_.warp = warp;
  launch_.block_warps = next_warp_ == 0 ? block_warps_ : 0;
  launch_.register_base = warp / schedulers_ * grid.occupancy.thread_registers;
  launch_.lanes = grid.warp_lanes(next_warp_);
  launch_.local_base = local_base_ + warp * grid.warp_local_bytes();
  launch_.thread_ids = resident_->thread_ids[next_warp_];
  inputs.launch = &launch_;
  if (++next_warp_ == block_warps_) {
    next_warp_ = 0;
    arrivals_.pop_front();
  }
}

}  // namespace smx
