// One point while it runs: `smx run`, in a process group and a working folder of its own.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <string>

#include "cli/sweep/batch.h"
#include "cli/sweep/store.h"

namespace smx::sweep {

class PointRun {
 public:
  // `work_folder` must be empty, and is left so. Throws Error.
  PointRun(const Batch& batch, const Point& point, std::string work_folder, const sigset_t& mask);
  ~PointRun();  // Ends all that is left of it.
  PointRun(const PointRun&) = delete;
  PointRun& operator=(const PointRun&) = delete;

  const Point& point() const { return point_; }
  int output_descriptor() const { return output_descriptor_; }  // -1 once the output has ended.

  // Takes in its output and keeps its time limit, without waiting. True once it has ended.
  bool advance();

  bool was_terminated() const;
  PointResult result() const;
  std::string log() const;  // The command, and the end of its output.

 private:
  void read_output();
  std::string cause_of_failure() const;

  const Point& point_;
  uint64_t timeout_;
  std::string work_folder_;
  Command command_;
  ScratchFile statistics_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  pid_t process_ = 0;  // 0 once it has ended.
  int output_descriptor_ = -1;
  std::string output_;
  bool timed_out_ = false;
  Outcome outcome_;
};

}  // namespace smx::sweep
