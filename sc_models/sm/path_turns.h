// Dual-path execution: which of each warp's two paths the scheduler sees.
//
// While both run, the turn passes to the other path if that could issue, and this one has just
// issued or cannot.
#pragma once

#include "arch/lanes.h"
#include "sc_models/sm/unit.h"

namespace smx::sm {

class PathTurns : public sc_module {
 public:
  explicit PathTurns(const sc_module_name& name) : sc_module(name) {}

  void reset() { turn_ = dual_ = 0; }

  unsigned turn(unsigned warp) const { return turn_ >> warp & 1; }
  WarpMask dual() const { return dual_; }  // Warps with both paths running.

  // Of masks for each path: each warp's bit for the path whose turn it is, or for its other path.
  WarpMask current(const PathMasks& masks) const {
    return (masks[0] & ~turn_) | (masks[1] & turn_);
  }
  WarpMask other(const PathMasks& masks) const { return current({masks[1], masks[0]}) & dual_; }

  void pass(WarpMask warps) { turn_ ^= warps; }
  void split(unsigned warp) { dual_ |= bit(warp); }
  void run_only(unsigned warp, unsigned path) {
    dual_ &= ~bit(warp);
    assign_bit(turn_, warp, path != 0);
  }

 private:
  WarpMask turn_ = 0;
  WarpMask dual_ = 0;
};

}  // namespace smx::sm
