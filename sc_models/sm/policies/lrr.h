// Loose round-robin: the next ready warp after the one that issued last.
#pragma once

#include "sc_models/sm/policy.h"

namespace smx::sm {

class Lrr final : public Policy {
 public:
  WarpMask pick(const View& view) override { return bit(next_in_circle(view.ready, view.last)); }
};

}  // namespace smx::sm
