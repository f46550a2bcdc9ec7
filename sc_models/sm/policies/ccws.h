// Cache-conscious wavefront scheduling (Rogers, O'Connor and Aamodt, MICRO 2012).
//
// Each warp remembers the last lines that it brought into L1 and then lost. Missing on one of them
// raises its score, which then falls by one a cycle. Stack the scores, highest first: a warp that
// starts above the cutoff may not load. Greedy-then-oldest picks among the rest.
#pragma once

#include <algorithm>

#include "sc_models/sm/policy.h"

namespace smx::sm {

class Ccws final : public Policy {
 public:
  explicit Ccws(const Settings& settings)
      : base_(settings.ccws_base_score), throttle_(settings.ccws_throttle) {}

  WarpMask pick(const View& view) override {
    cutoff_ = base_ * std::popcount(view.eligible);
    for (const unsigned warp : SetBits(raised_)) {
      if (calm_at_[warp] <= view.cycle) raised_ &= ~bit(warp);
    }
    WarpMask allowed = view.ready;
    for (const unsigned warp : SetBits(raised_ != 0 ? view.loading : 0)) {
      if (scores_ahead_of(warp, view) >= cutoff_) allowed &= ~bit(warp);
    }
    return view.greedy(allowed);
  }

  void issued(unsigned /*warp*/, uint32_t /*pc*/, unsigned count) override {
    instructions_ += count;
    halve_at_limit();
  }

  void looked_up(uint64_t cycle, const Request& request, const Outcome& outcome) override {
    if (request.mine && !outcome.found &&
        victims_of(request.warp, request.line).has(request.line)) {
      ++victim_hits_;
      halve_at_limit();
      const uint64_t score =
          std::min(uint64_t{victim_hits_} * throttle_ * cutoff_ / instructions_, kMaxScore);
      calm_at_[request.warp] = cycle + score - std::min<uint64_t>(score, base_);
      raised_ |= bit(request.warp);
    }
    if (outcome.evicts && outcome.owner_is_mine)
      victims_of(outcome.owner, outcome.victim).add(outcome.victim);
  }

  void launched(unsigned warp) override {
    victims_[warp] = {};
    raised_ &= ~bit(warp);
  }

 private:
  static constexpr uint64_t kMaxScore = 65535;
  static constexpr unsigned kCountLimit = 32768;

  // One of a warp's two sets of victim tags, replaced in turn.
  class VictimSet {
   public:
    bool has(uint64_t line) const { return std::ranges::count(tags_, tag_of(line)) != 0; }
    void add(uint64_t line) { tags_[next_++ % tags_.size()] = tag_of(line); }

   private:
    // 24 bits of the line, below a valid bit.
    static uint32_t tag_of(uint64_t line) { return bit(24) | line / 2 % bit(24); }

    std::array<uint32_t, 8> tags_{};
    uint8_t next_ = 0;
  };

  VictimSet& victims_of(unsigned warp, uint64_t line) { return victims_[warp][line % 2]; }

  // Only the ratio of the two counts matters.
  void halve_at_limit() {
    if (std::max(instructions_, victim_hits_) < kCountLimit) return;
    instructions_ = (instructions_ + 1) / 2;
    victim_hits_ /= 2;
  }

  // Of two equal scores, the older warp's comes first.
  uint64_t scores_ahead_of(unsigned warp, const View& view) const {
    const bool raised = has_bit(raised_, warp);
    uint64_t sum = raised ? 0 : base_ * std::popcount(view.older[warp] & view.eligible & ~raised_);
    for (const unsigned other : SetBits(raised_ & view.eligible)) {
      if (!raised || calm_at_[other] + (view.older[warp] >> other & 1) > calm_at_[warp])
        sum += base_ + calm_at_[other] - view.cycle;
    }
    return sum;
  }

  unsigned base_;
  unsigned throttle_;
  unsigned cutoff_ = 0;
  unsigned instructions_ = 1;
  unsigned victim_hits_ = 0;
  WarpMask raised_ = 0;
  std::array<uint64_t, kMaxSchedulerWarps> calm_at_{};  // When a raised score is back at the base.
  std::array<std::array<VictimSet, 2>, kMaxSchedulerWarps> victims_{};
};

}  // namespace smx::sm
