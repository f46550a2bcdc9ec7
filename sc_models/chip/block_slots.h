// Gives the blocks that reach an SM their warp slots, registers, shared and local memory, and
// starts their warps, one a cycle.
//
// Block slot s takes the warp slots from s times the block's warps. Those go to the schedulers in
// turn, so every block is spread evenly, and a scheduler's n-th warp has its n-th set of registers.
#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "sc_models/chip/resident_grid.h"
#include "sc_models/sm_interface.h"

namespace smx {

class BlockSlots {
 public:
  BlockSlots(const Settings& settings, uint64_t local_base)
      : schedulers_(settings.schedulers), local_base_(local_base) {}

  void start(const ResidentGrid& resident);

  // Blocks arrive in order of time.
  void receive(uint64_t block, uint64_t cycle) { arrivals_.push_back({block, cycle}); }
  bool has_work() const { return !arrivals_.empty(); }
  uint64_t next_cycle() const { return arrivals_.front().cycle; }
  // Adds the next GridStart or WarpLaunch to `inputs`. Call it only from next_cycle() on.
  void feed(SmInputs& inputs);
  void release(unsigned slot) { taken_ &= ~bit(slot); }

  uint32_t taken() const { return taken_; }
  uint64_t block_in(unsigned slot) const { return blocks_[slot]; }
  unsigned block_warps() const { return block_warps_; }

 private:
  struct Arrival {
    uint64_t block;
    uint64_t cycle;
  };

  unsigned schedulers_;
  uint64_t local_base_;
  const ResidentGrid* resident_ = nullptr;
  unsigned block_warps_ = 1;
  std::deque<Arrival> arrivals_;
  bool announced_ = false;  // The SM has had this grid's GridStart.
  uint32_t code_end_ = 0;   // At its last GridStart.
  unsigned next_warp_ = 0;  // Of the first block in arrivals_.
  uint32_t taken_ = 0;
  std::array<uint64_t, kMaxBlocks> blocks_{};
  GridStart grid_start_;
  WarpLaunch launch_;
};

}  // namespace smx
