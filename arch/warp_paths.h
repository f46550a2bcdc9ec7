// Divergence: which of a warp's lanes run next.
//
// Every lane has its own PC. A path is the lanes that share one, and one path runs at a time. After
// each control instruction the runnable lanes with the lowest PC run. With code laid out in
// topological order and loops contiguous, paths thus meet at their post-dominator or sooner, and no
// depth of nesting can overflow anything. Falling through is not a control instruction, so a JOIN
// stands before each label where other lanes may be waiting.
//
// With dual-path execution a BRA may split the warp: the lanes that take it run beside the others,
// as the side path, for as long as they stay within its side (branch_sides.h). The main path
// meanwhile runs only what lies before that side. Either may have number 0 or 1.
#pragma once

#include <cstdint>

#include "arch/instruction.h"
#include "arch/lanes.h"

namespace smx {

struct BarrierArrival {
  uint8_t barrier = 0;
  uint8_t warps = 0;  // How many warps to expect; 0 is the block's live warps.
  bool waits = false;
};

class WarpPaths {
 public:
  // A path gives way at its 32nd YIELD while diverged, so that short retry loops still reconverge.
  static constexpr unsigned kYieldPatience = 32;

  struct Outcome {
    uint32_t pc;            // Where this path goes on, or after a split where the other starts.
    bool arrives;           // All live lanes are now at a BAR: the warp counts at arrival().
    bool splits = false;    // This path goes on at the next instruction.
    bool pauses = false;    // This path has no lanes, and the other goes on alone.
    bool inherits = false;  // The path at `pc` has lanes that last ran on the other.
  };

  void start(LaneMask lanes);

  // The running lanes. With none, and lanes still live, the lanes wait for each other for ever.
  LaneMask active() const { return active_; }
  LaneMask active(unsigned path) const { return active_ & last_on(path); }
  LaneMask live() const { return live_; }
  BarrierArrival arrival() const { return arrival_; }

  // Runs a path's control instruction at `pc`. `guarded` is its lanes whose guard holds; `a` and
  // `b` are the values of its operands.
  Outcome execute(const Instruction& instruction, uint32_t pc, LaneMask guarded, const Lanes& a,
                  const Lanes& b, unsigned path = 0);

  // The state as the SM's context port carries it. Words that mean nothing at present are 0.
  // Only a warp with one running path is saved, and it resumes on path 0.
  Lanes saved_paths() const;
  Lanes saved_lane_pcs() const;
  Lanes saved_sync_masks() const;
  void restore_paths(const Lanes& words);
  void restore_lane_pcs(const Lanes& words) { lane_pc_ = words; }
  void restore_sync_masks(const Lanes& words) { sync_mask_ = words; }

 private:
  struct Side {
    unsigned path = 0;
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  LaneMask last_on(unsigned path) const { return path != 0 ? on_path_1_ : ~on_path_1_; }
  void release_warp_syncs();
  Outcome run_lowest_path(unsigned path);
  bool run(unsigned path, LaneMask lanes);  // True if some last ran on the other path.

  LaneMask live_ = 0;
  LaneMask active_ = 0;
  LaneMask at_barrier_ = 0;
  LaneMask at_warp_sync_ = 0;
  LaneMask yielded_ = 0;
  LaneMask on_path_1_ = 0;  // Lanes that run there, or last did.
  Side side_;               // While both paths run.
  uint8_t yields_ = 0;
  BarrierArrival arrival_;
  Lanes lane_pc_{};    // Of lanes that are not running.
  Lanes sync_mask_{};  // Of lanes at a WARPSYNC.
};

}  // namespace smx
