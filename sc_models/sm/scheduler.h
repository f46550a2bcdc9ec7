// The warp scheduler: it keeps its warps' ages, asks its policy which of them may issue, and sees
// that none starves.
//
// A warp that polls or tries for a lock becomes the youngest, so gto cannot starve the warp that it
// waits for, and lrr starves none. Other policies may hold warps back, so the scheduler watches one
// warp after another. Once that has been passed over scheduler.patience times, or for a warp that
// polls, it goes first for a few issues.
#pragma once

#include <array>
#include <memory>

#include "sc_models/sm/policies/gto.h"
#include "sc_models/sm/unit.h"

namespace smx::sm {

class Scheduler : public sc_module {
 public:
  static constexpr unsigned kNobody = kMaxSchedulerWarps;  // The policy holds every warp back.

  Scheduler(const sc_module_name& name, const Settings& settings);

  void reset();
  Policy& policy() { return *policy_; }
  unsigned last() const { return state_.last; }

  void launch(unsigned warp) {
    make_youngest(warp);
    state_.polled &= ~bit(warp);
    policy_->launched(warp);
  }

  // Some warp is ready. The default policy is called directly, which lets it be inlined.
  unsigned pick(uint64_t cycle, const WarpStates& warps) {
    if (is_gto_) return oldest(Gto().pick(view(cycle, warps)));
    return ask_policy(view(cycle, warps));
  }

  void issued(unsigned warp, uint32_t pc, unsigned count, bool polls) {
    state_.last = warp;
    if (!is_gto_) policy_->issued(warp, pc, count);
    if (!polls) return;
    make_youngest(warp);
    state_.polled |= bit(warp);
    if (state_.passed_over != 0) state_.passed_over = settings_.patience;
  }

 private:
  static constexpr unsigned kTurn = 16;  // The issues that an overdue warp gets.

  View view(uint64_t cycle, const WarpStates& warps) const {
    return {warps, cycle, state_.last, state_.polled, state_.older};
  }

  [[gnu::noinline]] unsigned ask_policy(const View& view);
  unsigned guard(const View& view, WarpMask chosen);

  void make_youngest(unsigned warp) {
    for (WarpMask& older : state_.older) older &= ~bit(warp);
    state_.older[warp] = ~bit(warp);
  }

  unsigned oldest(WarpMask warps) const {
    unsigned warp = lowest_bit(warps);
    while ((warps &= state_.older[warp]) != 0) warp = lowest_bit(warps);
    return warp;
  }

  const bool is_gto_;
  struct State {
    unsigned last = 0;
    WarpMask polled = 0;
    std::array<WarpMask, kMaxSchedulerWarps> older{};
    unsigned watched = 0;
    unsigned passed_over = 0;
    unsigned turns_taken = 0;
  } state_;
  std::unique_ptr<Policy> policy_;
  const Settings settings_;
};

}  // namespace smx::sm
