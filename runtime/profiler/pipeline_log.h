// What each scheduler of one SM did in each cycle of one launch.
//
// A long launch does not fit. Its time is cut into stretches, of which every second, fourth, eighth
// and so on is kept, so that those that remain lie evenly over all of it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sc_models/observer.h"
#include "sc_models/trace_window.h"

namespace smx::profiler {

class PipelineLog {
 public:
  static constexpr uint64_t kStretchCycles = 2048;
  static constexpr size_t kMostStretches = 8;

  // A slot holds a Stall, or one of these.
  static constexpr uint8_t kSingle = kStalls.size();
  static constexpr uint8_t kDual = kSingle + 1;
  static constexpr uint8_t kOtherGrid = kSingle + 2;

  // Cycles in which a scheduler did the same. An issue is always one.
  struct Run {
    uint16_t cycles = 0;
    uint8_t what = 0;
    uint8_t warp = 0;
    uint32_t instruction = 0;
  };
  struct Stretch {
    uint64_t number = 0;
    uint64_t start = 0;
    uint64_t end = 0;
    std::array<std::vector<Run>, kMaxSchedulers> runs{};
  };
  // A warp's time in its slot, which ends with its block's.
  struct Stay {
    uint64_t start = 0;
    uint64_t end = kNever;
    uint64_t block = 0;
    uint8_t number = 0;
    uint8_t slot = 0;
  };

  PipelineLog(const ManagedGrid& grid, unsigned sm, unsigned schedulers, TraceWindow window);

  void start_warp(uint64_t cycle, unsigned slot, const WarpSeat& seat);
  void end_warps(uint64_t cycle, uint64_t slots);
  void observe(uint64_t cycle, uint64_t cycles, const SmOutputs& out) {
    if (cycle + cycles > next_cycle_) record(cycle, cycles, out);
  }
  void close(uint64_t cycle) { end_warps(cycle, warps_); }

  uint64_t launch() const { return launch_; }
  unsigned sm() const { return sm_; }
  const std::vector<Stretch>& stretches() const { return stretches_; }
  const std::vector<Stay>& stays() const { return stays_; }

 private:
  void record(uint64_t cycle, uint64_t cycles, const SmOutputs& out);
  bool open_stretch(uint64_t cycle);
  void append(unsigned scheduler, Run run);
  Run run_of(const IssueProbe& issue, uint16_t cycles) const;

  uint64_t launch_;
  unsigned sm_;
  unsigned schedulers_;
  uint32_t entry_pc_;
  uint32_t last_instruction_;
  TraceWindow window_;
  bool started_ = false;
  uint64_t first_ = 0;
  uint64_t end_ = 0;
  uint64_t next_cycle_ = kNever;  // The first that may be kept.
  uint64_t stride_ = 1;
  uint64_t warps_ = 0;  // The slots that hold the launch's warps.
  std::array<Stay, kMaxWarps> open_{};
  std::vector<Stretch> stretches_;
  std::vector<Stay> stays_;
};

}  // namespace smx::profiler
