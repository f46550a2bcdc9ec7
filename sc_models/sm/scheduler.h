// The warp scheduler's policy: which ready warp issues.
//
// Greedy-then-oldest stays with the warp that issued last while it is ready, and otherwise takes
// the oldest. A warp that polls or tries for a lock becomes the youngest and is never stayed with
// again, so it cannot starve the warp that it waits for.
// Loose round-robin takes the next ready warp after the last.
#pragma once

#include <array>

#include "arch/lanes.h"
#include "arch/settings.h"
#include "sc_models/sm/unit.h"

namespace smx::sm {

class Scheduler : public sc_module {
 public:
  Scheduler(const sc_module_name& name, SchedulerPolicy policy)
      : sc_module(name), policy_(policy) {}

  void reset() { state_ = {}; }
  void launch(unsigned warp) {
    make_youngest(warp);
    state_.has_polled &= ~bit(warp);
  }
  void issued(unsigned warp, bool polls) {
    state_.last = warp;
    if (!polls) return;
    make_youngest(warp);
    state_.has_polled |= bit(warp);
  }
  unsigned last() const { return state_.last; }

  // `ready` is not empty.
  unsigned pick(WarpMask ready) const {
    if (policy_ == SchedulerPolicy::Lrr) return next_in_circle(ready, state_.last);
    return has_bit(ready & ~state_.has_polled, state_.last) ? state_.last : oldest(ready);
  }

 private:
  void make_youngest(unsigned warp) { state_.arrival[warp] = state_.arrivals++; }

  unsigned oldest(WarpMask warps) const {
    unsigned best = lowest_bit(warps);
    for (const unsigned warp : SetBits(warps & (warps - 1))) {
      best = state_.arrival[warp] < state_.arrival[best] ? warp : best;
    }
    return best;
  }

  SchedulerPolicy policy_;
  struct State {
    unsigned last = 0;
    WarpMask has_polled = 0;
    uint64_t arrivals = 0;
    std::array<uint64_t, kMaxSchedulerWarps> arrival{};
  } state_;
};

}  // namespace smx::sm
