// Runs all the SMs through a window of cycles, on one host thread or several.
#pragma once

#include <deque>
#include <optional>

#include "sc_models/chip/sm_port.h"
#include "sc_models/chip/thread_governor.h"

namespace smx {

class SmStepper {
 public:
  // `threads` is as in RunOptions.
  SmStepper(std::deque<SmPort>& ports, unsigned threads);

  void run_until(uint64_t end);

  // What lies between these two counts in the choice of threads.
  void begin_window();
  void end_window();

 private:
  uint64_t steps() const;

  std::deque<SmPort>& ports_;
  unsigned threads_;
  std::optional<ThreadGovernor> governor_;
  bool has_started_threads_ = false;
  uint64_t steps_before_ = 0;
  std::chrono::steady_clock::time_point began_;
};

}  // namespace smx
