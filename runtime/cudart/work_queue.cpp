#include "runtime/cudart/work_queue.h"

#include <thread>
#include <utility>

namespace smx::cuda {
namespace {

// A callback that takes longer may be waiting for the thread that added it.
constexpr auto kCallbackPatience = std::chrono::milliseconds(50);
constexpr auto kProgramsTurn = std::chrono::microseconds(100);

thread_local bool in_callback = false;

}  // namespace

void WorkQueue::submit(Work work, bool may_wait_for_program) {
  const bool was_idle = is_idle();
  const uint64_t number = ++submitted_;
  if (was_idle && !may_wait_for_program) {
    work();
    ++done_;
    return;
  }
  waiting_.push_back(std::move(work));
  if (was_idle) std::thread(&WorkQueue::run_in_background, this).detach();
  while (!is_done(number) && Clock::now() < stalled_from_)
    changed_.wait_until(lock_, std::min(stalled_from_, Clock::now() + std::chrono::hours(1)));
}

void WorkQueue::submit_callback(std::function<Work()> prepare) {
  const auto work = [this, prepare = std::move(prepare)] {
    const Work callback = prepare();
    stalled_from_ = Clock::now() + kCallbackPatience;
    changed_.notify_all();
    in_callback = true;
    lock_.unlock();
    callback();
    lock_.lock();
    in_callback = false;
  };
  submit(work, true);
}

void WorkQueue::run_in_background() {
  const std::lock_guard guard(lock_);
  while (!waiting_.empty()) {
    const Work work = std::move(waiting_.front());
    waiting_.pop_front();
    work();
    ++done_;
    stalled_from_ = Clock::time_point::max();
    changed_.notify_all();
  }
}

void WorkQueue::wait_for(uint64_t number) {
  changed_.wait(lock_, [&] { return is_done(number); });
}

void WorkQueue::wait_until_idle() {
  changed_.wait(lock_, [this] { return is_idle(); });
}

void WorkQueue::let_program_run() {
  stalled_from_ = Clock::time_point::min();
  changed_.notify_all();
  lock_.unlock();
  std::this_thread::sleep_for(kProgramsTurn);
  lock_.lock();
}

void WorkQueue::cancel() {
  for (Work& work : waiting_) work = [] {};
}

bool WorkQueue::is_in_callback() { return in_callback; }

}  // namespace smx::cuda
