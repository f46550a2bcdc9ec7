#include "sc_models/chip/sm_stepper.h"

#include <sched.h>

#include <algorithm>
#include <csignal>

#include "arch/execute.h"

namespace smx {
namespace {

constexpr unsigned kMostChosenThreads = 8;

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// They inherit the mask, and so never get a signal that is meant for the user's program.
void start_threads(unsigned count) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
#pragma omp parallel num_threads(count)
  {
#pragma omp barrier
  } pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

SmStepper::SmStepper(std::deque<SmPort>& ports, unsigned threads)
    : ports_(ports),
      threads_(std::min(threads != 0 ? threads : kMostChosenThreads, usable_cores())) {
  if (threads == 0 && threads_ > 1) governor_.emplace();
}

void SmStepper::run_until(uint64_t end) {
  const auto has_work = [end](const SmPort& port) { return port.next_event() < end; };
  const auto threads = std::min<unsigned>(threads_, ports_.size());
  if (threads <= 1 || (governor_ && !governor_->wants_threads()) ||
      std::ranges::count_if(ports_, has_work) <= 1) {
    for (SmPort& port : ports_) port.run_until(end);
    return;
  }
  if (!std::exchange(has_started_threads_, true)) start_threads(threads);
#pragma omp parallel num_threads(threads)
  {
    const DefaultFloatMode float_mode;
#pragma omp for schedule(static, 1) nowait
    for (size_t sm = 0; sm < ports_.size(); ++sm) ports_[sm].run_until(end);
  }
}

uint64_t SmStepper::steps() const {
  uint64_t steps = 0;
  for (const SmPort& port : ports_) steps += port.steps();
  return steps;
}

void SmStepper::begin_window() {
  if (governor_) began_ = std::chrono::steady_clock::now();
}

void SmStepper::end_window() {
  if (!governor_) return;
  const uint64_t now = steps();
  governor_->record(now - std::exchange(steps_before_, now),
                    std::chrono::steady_clock::now() - began_);
}

}  // namespace smx
