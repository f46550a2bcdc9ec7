// The choice of threads, on hosts whose times are made up.
#include "sc_models/chip/thread_governor.h"

#include <gtest/gtest.h>

namespace smx {
namespace {

// The time of many windows, as a multiple of that on one thread.
double relative_time(ThreadGovernor& governor, double speed_up) {
  constexpr unsigned kWindows = 4000;
  constexpr double kWindowNanoseconds = 500'000;
  double total = 0;
  for (unsigned window = 0; window < kWindows; ++window) {
    const double time = governor.wants_threads() ? 1 / speed_up : 1;
    governor.record(1000,
                    std::chrono::nanoseconds(static_cast<int64_t>(time * kWindowNanoseconds)));
    total += time;
  }
  return total / kWindows;
}

TEST(ThreadGovernor, AShortRunStartsNoThread) {
  ThreadGovernor governor;
  governor.record(1000, ThreadGovernor::kRound / 2);
  EXPECT_FALSE(governor.wants_threads());
}

TEST(ThreadGovernor, FollowsAHostThatGetsBusyAndIdleAgain) {
  ThreadGovernor governor;
  EXPECT_LT(relative_time(governor, 2), 0.51);
  EXPECT_LT(relative_time(governor, 0.05), 1.05);
  EXPECT_LT(relative_time(governor, 2), 0.7);
  EXPECT_LT(relative_time(governor, 2), 0.51);
}

TEST(ThreadGovernor, LeavesCoresAloneForASmallGain) {
  ThreadGovernor governor;
  EXPECT_GT(relative_time(governor, 1.1), 0.99);
}

}  // namespace
}  // namespace smx
