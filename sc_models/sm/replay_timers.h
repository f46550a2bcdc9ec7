// The time that each warp owes for the replays of its memory instructions.
//
// Kepler issues a memory instruction again for each pass beyond those that its width needs. Here
// the load/store unit makes the passes back to back, and the warp then sits out the difference.
// That time counts only while the warp could otherwise issue, so it adds to a load's latency.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "sc_models/sm/unit.h"

namespace smx::sm {

class ReplayTimers : public sc_module {
 public:
  explicit ReplayTimers(const sc_module_name& name) : sc_module(name) {}

  void reset() {
    owing_ = 0;
    cycles_ = {};
  }
  void launch(unsigned warp) {
    owing_ &= ~bit(warp);
    cycles_[warp] = 0;
  }
  void charge(unsigned warp, unsigned cycles) {
    owing_ |= bit(warp);
    cycles_[warp] += cycles;
  }

  WarpMask owing() const { return owing_; }

  // Those of `able` that spend these cycles on their replays. None may owe fewer.
  WarpMask pay(WarpMask able, uint32_t cycles = 1) {
    const WarpMask paying = able & owing_;
    for (const unsigned warp : SetBits(paying)) {
      cycles_[warp] -= cycles;
      owing_ &= ~(static_cast<WarpMask>(cycles_[warp] == 0) << warp);
    }
    return paying;
  }

  uint32_t least_owed(WarpMask warps) const {
    uint32_t least = ~0U;
    for (const unsigned warp : SetBits(warps)) least = std::min(least, cycles_[warp]);
    return least;
  }

 private:
  WarpMask owing_ = 0;
  std::array<uint32_t, kMaxSchedulerWarps> cycles_{};
};

}  // namespace smx::sm
