// Two-level round-robin (Narasiman et al., MICRO 2011). Warps form fixed groups, and take turns
// within each. One group is favoured until all its warps wait for the chip, and the groups after it
// get the slots that it leaves. So the groups reach their long waits at different times.
#pragma once

#include "sc_models/sm/policy.h"

namespace smx::sm {

class TwoLevel final : public Policy {
 public:
  explicit TwoLevel(const Settings& settings) : size_(settings.group_warps) {}

  WarpMask pick(const View& view) override {
    const WarpMask busy = view.ready | (view.eligible & ~(view.waiting & missing_));
    favoured_ = first_group_with(busy);
    const unsigned group = first_group_with(view.ready);
    const WarpMask members = ~0U >> (kMaxSchedulerWarps - size_) << group * size_;
    return bit(next_in_circle(view.ready & members, last_[group]));
  }

  void issued(unsigned warp, uint32_t /*pc*/, unsigned /*count*/) override {
    last_[warp / size_] = warp;
  }
  void missed(unsigned warp) override {
    ++misses_[warp];
    missing_ |= bit(warp);
  }
  void filled(unsigned warp) override {
    if (--misses_[warp] == 0) missing_ &= ~bit(warp);
  }

 private:
  // Going round from the favoured one.
  unsigned first_group_with(WarpMask warps) const {
    return next_in_circle(warps, (favoured_ * size_ - 1) % kMaxSchedulerWarps) / size_;
  }

  unsigned size_;
  unsigned favoured_ = 0;
  WarpMask missing_ = 0;
  std::array<uint8_t, kMaxSchedulerWarps> misses_{};
  std::array<uint8_t, kMaxSchedulerWarps> last_{};  // By group.
};

}  // namespace smx::sm
