// While points run, signals are read from a descriptor, so that none cuts a step short.
#pragma once

#include <csignal>

namespace smx::sweep {

class Signals {
 public:
  Signals();
  ~Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;

  // It is readable when a child has ended, or the sweep is asked to stop.
  int descriptor() const { return descriptor_; }
  const sigset_t& mask_before() const { return mask_before_; }

  // SIGINT, SIGTERM or SIGHUP, once one has come; otherwise 0, after up to that long.
  int stop(int wait_milliseconds = 0);

 private:
  sigset_t mask_before_{};
  int descriptor_;
  int stop_ = 0;
};

}  // namespace smx::sweep
