// Decides whether the SMs are stepped on several host threads, by trying now and then.
//
// Threads meet after every window of cycles, so they help only if the SMs have much to do and the
// host has idle cores. No result depends on the choice.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace smx {

class ThreadGovernor {
 public:
  static constexpr std::chrono::nanoseconds kRound = std::chrono::milliseconds(3);

  bool wants_threads() const { return uses_threads_ != is_trial_; }

  // So many SM cycles were stepped in this time, in the way that wants_threads() said.
  void record(uint64_t steps, std::chrono::nanoseconds time) {
    steps_ += steps;
    time_ += time;
    if (time_ < kRound) return;
    const double rate = static_cast<double>(steps_) / static_cast<double>(time_.count());
    (wants_threads() ? rate_with_threads_ : rate_alone_) = rate;
    steps_ = 0;
    time_ = {};
    end_round();
  }

 private:
  static constexpr double kWorthwhile = 1.15;
  static constexpr unsigned kLongestWait = 256;

  void end_round() {
    const bool threads_win = rate_with_threads_ > kWorthwhile * rate_alone_;
    if (is_trial_) {
      // Each trial that changes nothing puts the next one off for longer.
      wait_ = threads_win == uses_threads_ ? std::min(4 * wait_, kLongestWait) : 4;
      rounds_left_ = wait_;
      uses_threads_ = threads_win;
      is_trial_ = false;
    } else {
      is_trial_ = --rounds_left_ == 0 || (uses_threads_ && !threads_win);
    }
  }

  bool uses_threads_ = false;
  bool is_trial_ = false;  // This round goes the other way.
  unsigned wait_ = 1;
  unsigned rounds_left_ = 1;
  double rate_alone_ = 0;
  double rate_with_threads_ = 0;
  uint64_t steps_ = 0;
  std::chrono::nanoseconds time_{};
};

}  // namespace smx
