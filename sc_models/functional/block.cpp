#include "sc_models/functional/block.h"

#include <algorithm>
#include <bit>

namespace smx {

FunctionalBlock::FunctionalBlock(const Grid& grid, const std::vector<Lanes>& thread_ids,
                                 std::byte* local)
    : warps(thread_ids.size()),
      shared(grid.occupancy.block_shared_bytes + kSpareBytes),
      locks(shared.size() / 4),
      registers_(warps.size() * grid.image().registers) {
  for (unsigned number = 0; number < warps.size(); ++number) {
    FunctionalWarp& warp = warps[number];
    warp.number = number;
    warp.state.registers = registers_.data() + number * grid.image().registers;
    warp.state.thread_ids = &thread_ids[number];
    warp.local = local + number * grid.warp_local_bytes();
  }
}

void FunctionalBlock::start(const Grid& grid, uint64_t block_index, unsigned block_place) {
  index = block_index;
  id = grid.block_id(index);
  place = block_place;
  std::fill(locks.begin(), locks.end(), false);
  barriers_ = {};
  waiting_ = 0;
  for (FunctionalWarp& warp : warps) {
    live_ |= bit(warp.number);
    warp.pc = warp.last_control_pc = grid.entry_pc();
    warp.state.predicates = WarpState{}.predicates;
    warp.paths.start(grid.warp_lanes(warp.number));
  }
}

std::vector<WarpPlace> FunctionalBlock::places() const {
  std::vector<WarpPlace> places;
  for (const unsigned number : SetBits(live_)) {
    const FunctionalWarp& warp = warps[number];
    places.push_back({index, number, has_bit(waiting_, number) ? warp.last_control_pc : warp.pc});
  }
  return places;
}

void FunctionalBlock::arrive(unsigned warp, BarrierArrival arrival) {
  Barrier& barrier = barriers_[arrival.barrier];
  ++barrier.arrived;
  barrier.expected = arrival.warps;
  if (arrival.waits) {
    barrier.waiting |= bit(warp);
    waiting_ |= bit(warp);
  }
  release_if_complete(barrier);
}

void FunctionalBlock::retire(unsigned warp) {
  live_ &= ~bit(warp);
  for (Barrier& barrier : barriers_) {
    if (barrier.arrived != 0) release_if_complete(barrier);
  }
}

void FunctionalBlock::release_if_complete(Barrier& barrier) {
  if (barrier.arrived < (barrier.expected != 0 ? barrier.expected : std::popcount(live_))) return;
  waiting_ &= ~barrier.waiting;
  barrier = {};
}

}  // namespace smx
