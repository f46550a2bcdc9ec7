// Greedy-then-oldest: stay with the warp that issued last while it is ready, then take the oldest.
#pragma once

#include "sc_models/sm/policy.h"

namespace smx::sm {

class Gto final : public Policy {
 public:
  WarpMask pick(const View& view) override { return view.greedy(view.ready); }
};

}  // namespace smx::sm
