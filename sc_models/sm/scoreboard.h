// The scoreboard: which registers and flags of each warp await a result.
//
// An instruction issues only when none that it reads or writes does, which rules out
// read-after-write and write-after-write. Write-after-read cannot happen, because sources are read
// within four cycles of issue and no result is written that soon.
#pragma once

#include <array>

#include "sc_models/sm/decoder.h"
#include "sc_models/sm/unit.h"

namespace smx::sm {

class Scoreboard : public sc_module {
 public:
  explicit Scoreboard(const sc_module_name& name) : sc_module(name) {}

  void reset() { warps_ = {}; }

  void reserve(unsigned warp, const Decoded& issued) { of(warp, issued).toggle(issued.writes); }
  void release(unsigned warp, const Decoded& done) { of(warp, done).toggle(done.writes); }

  // The two kinds of result are kept apart only to tell the stall reasons apart.
  bool waits_for_arithmetic(unsigned warp, const Decoded& next) const {
    return warps_[warp].arithmetic.overlaps(next.needs);
  }
  bool waits_for_memory(unsigned warp, const Decoded& next) const {
    return warps_[warp].memory.overlaps(next.needs);
  }
  bool allows(unsigned warp, const Decoded& next) const {
    return !waits_for_arithmetic(warp, next) && !waits_for_memory(warp, next);
  }
  bool empty(unsigned warp) const {
    return warps_[warp].arithmetic.empty() && warps_[warp].memory.empty();
  }

 private:
  struct Pending {
    RegisterSet arithmetic;
    RegisterSet memory;
  };

  RegisterSet& of(unsigned warp, const Decoded& writer) {
    return writer.unit == Unit::Memory ? warps_[warp].memory : warps_[warp].arithmetic;
  }

  std::array<Pending, kMaxSchedulerWarps> warps_{};
};

}  // namespace smx::sm
