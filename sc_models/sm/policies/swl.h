// Static warp limiting (Rogers, O'Connor and Aamodt, MICRO 2012): greedy-then-oldest over only the
// oldest few warps. One that waits at a barrier gives up its place, so that its block can arrive.
#pragma once

#include "sc_models/sm/policy.h"

namespace smx::sm {

class Swl final : public Policy {
 public:
  explicit Swl(const Settings& settings) : limit_(static_cast<int>(settings.warp_limit)) {}

  WarpMask pick(const View& view) override {
    WarpMask allowed = 0;
    for (const unsigned warp : SetBits(view.ready)) {
      if (std::popcount(view.older[warp] & view.eligible) < limit_) allowed |= bit(warp);
    }
    return view.greedy(allowed);
  }

 private:
  int limit_;
};

}  // namespace smx::sm
