// Memory-request-priority scheduling. This is our interpretation of the abstract of Zhang, He,
// Shen, Li and Tan (Chinese Journal of Electronics 27(5), 2018), whose own mechanism we have not
// seen.
//
// A request ranks as shared if another warp lately asked for its line, and as reused if its own
// warp did. Warps whose requests are mostly shared run ahead. The others' lines add up, oldest warp
// first, and those past a budget may not load. A request that needs little of its line takes one in
// L1 only if it has a rank, and while such lines earn enough hits.
#pragma once

#include <algorithm>

#include "sc_models/sm/policy.h"

namespace smx::sm {

class Mrp final : public Policy {
 public:
  explicit Mrp(const Settings& settings)
      : budget_(settings.mrp_lines),
        run_ahead_(settings.mrp_run_ahead),
        bypass_(settings.mrp_bypass) {}

  WarpMask pick(const View& view) override {
    if (!run_ahead_) return view.greedy(view.ready);
    WarpMask allowed = view.ready;
    for (const unsigned warp : SetBits(all_footprints_ >= budget_ ? view.loading : 0)) {
      unsigned lines = 0;
      for (const unsigned older : SetBits(view.older[warp] & view.eligible))
        lines += warps_[older].footprint;
      if (lines >= budget_) allowed &= ~bit(warp);
    }
    const WarpMask ahead = allowed & sharing_ & ~view.polled;
    const WarpMask greedy = view.greedy(allowed);
    return (greedy & ahead) != 0 ? greedy & ahead : greedy;
  }

  bool bypasses(const Request& request) const override {
    return bypass_ && is_scattered(request) && (credit_ < 0 || rank(request) == Rank::None);
  }

  void looked_up(uint64_t /*cycle*/, const Request& request, const Outcome& outcome) override {
    if (request.mine) {
      if (is_scattered(request)) {
        const int earned = outcome.found ? kHitEarns : bypasses(request) ? 1 : -kLineCosts;
        credit_ = std::clamp(credit_ + earned, -kLineCosts, kMostCredit);
      }
      count(request,
            rank(request) == Rank::Shared || (outcome.found && outcome.owner_slot != request.slot));
    }
    if (!outcome.found) misses_[index_of(request.line)] = {tag_of(request.line), request.slot};
  }

  void launched(unsigned warp) override {
    all_footprints_ -= warps_[warp].footprint;
    warps_[warp] = {};
    sharing_ &= ~bit(warp);
  }

 private:
  enum class Rank : uint8_t { None, Reused, Shared };

  static constexpr int kHitEarns = 16, kLineCosts = 8 * kHitEarns, kMostCredit = 32 * kLineCosts;

  struct Miss {
    unsigned tag = ~0U;
    unsigned slot = 0;
  };
  struct Warp {
    unsigned requests = 0;  // Of its present instruction so far, as are the shared ones.
    unsigned shared = 0;
    unsigned footprint = 0;  // The unshared lines of its widest recent load.
  };

  static unsigned index_of(uint64_t line) { return (line ^ line >> 7 ^ line >> 14) % 128; }
  static unsigned tag_of(uint64_t line) { return (line >> 7) % 4096; }

  Rank rank(const Request& request) const {
    const Miss& miss = misses_[index_of(request.line)];
    if (miss.tag != tag_of(request.line)) return Rank::None;
    return miss.slot == request.slot ? Rank::Reused : Rank::Shared;
  }

  // It has few lanes, and is one of several.
  bool is_scattered(const Request& request) const {
    return std::popcount(request.lanes) <= 4 &&
           (!request.last || warps_[request.warp].requests != 0);
  }

  void count(const Request& request, bool shared) {
    Warp& warp = warps_[request.warp];
    ++warp.requests;
    warp.shared += shared ? 1 : 0;
    if (!request.last) return;
    sharing_ &= ~bit(request.warp);
    if (2 * warp.shared >= warp.requests) sharing_ |= bit(request.warp);
    const unsigned faded = warp.footprint - std::min(warp.footprint, 2U);
    const unsigned footprint = std::max(warp.requests - warp.shared, faded);
    all_footprints_ += footprint - warp.footprint;
    warp = {.footprint = footprint};
  }

  unsigned budget_;
  bool run_ahead_;
  bool bypass_;
  int credit_ = kMostCredit;
  WarpMask sharing_ = 0;
  unsigned all_footprints_ = 0;
  std::array<Warp, kMaxSchedulerWarps> warps_{};
  std::array<Miss, 128> misses_{};  // The latest of the whole SM.
};

}  // namespace smx::sm
