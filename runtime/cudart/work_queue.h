// The one order in which the work of all streams runs.
//
// Work is done before the call that submits it returns, which makes runs repeatable. The exception
// is work that turns out to wait for the program: a kernel that polls mapped memory, or a callback
// that blocks. That goes on in the background, and later work queues up behind it.
//
// Every function is called with the runtime's lock held once. Those that wait let go of it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

namespace smx::cuda {

class WorkQueue {
 public:
  using Work = std::function<void()>;  // It must not throw.

  explicit WorkQueue(std::recursive_mutex& lock) : lock_(lock) {}

  // Work is numbered from 1.
  void submit(Work work, bool may_wait_for_program = false);
  // When its turn comes, `prepare` gives the callback, which runs without the lock.
  void submit_callback(std::function<Work()> prepare);

  uint64_t submitted() const { return submitted_; }
  bool is_done(uint64_t number) const { return done_ >= number; }
  bool is_idle() const { return is_done(submitted_); }
  void wait_for(uint64_t number);
  void wait_until_idle();

  // For work that waits for the program: lets the submitter return, and other calls in.
  void let_program_run();
  // Drops the work that has not begun.
  void cancel();

  static bool is_in_callback();

 private:
  using Clock = std::chrono::steady_clock;

  void run_in_background();

  std::recursive_mutex& lock_;
  std::condition_variable_any changed_;
  std::deque<Work> waiting_;
  uint64_t submitted_ = 0;
  uint64_t done_ = 0;
  Clock::time_point stalled_from_ = Clock::time_point::max();  // For the work that is running.
};

}  // namespace smx::cuda
