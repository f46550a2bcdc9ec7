// The interface of a warp-scheduling policy. rtl/issue/policy_pkg.sv is its twin, and
// docs/scheduling.md walks through writing one.
//
// Each scheduler has a Policy of its own, and numbers its warps from 0. A cycle's calls come in the
// order in which they are declared. An SM with nothing to do is not clocked, so a policy tells the
// time by `cycle`, and not by counting calls.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "arch/lanes.h"
#include "arch/settings.h"

namespace smx::sm {

// A set of one scheduler's warps. Slot w of the SM is warp w / schedulers of scheduler
// w % schedulers.
using WarpMask = uint32_t;
constexpr unsigned kMaxSchedulerWarps = 32;

// The first of `candidates` after `last`, going round in a circle.
constexpr unsigned next_in_circle(WarpMask candidates, unsigned last) {
  const WarpMask later = candidates & (~1U << last);
  return std::countr_zero(later != 0 ? later : candidates);
}

struct WarpStates {
  WarpMask ready = 0;     // It could issue now.
  WarpMask eligible = 0;  // It has not ended, and is neither at a barrier nor frozen.
  WarpMask waiting = 0;   // Its next instruction awaits the result of a memory instruction.
  WarpMask loading = 0;   // It is ready, and its next instruction loads global or local memory.
};

// What a policy chooses from.
struct View : WarpStates {
  uint64_t cycle = 0;
  unsigned last = 0;    // The warp that issued last.
  WarpMask polled = 0;  // It has polled or tried for a lock, each time becoming the youngest.
  const std::array<WarpMask, kMaxSchedulerWarps>& older;  // For each warp, those older than it.

  // The warp that issued last if it is one of `warps`, and otherwise all of them.
  WarpMask greedy(WarpMask warps) const {
    return has_bit(warps & ~polled, last) ? bit(last) : warps;
  }
};

// A load of one line that L1 may cache. Every scheduler's policy hears of every warp's.
struct Request {
  bool mine = false;  // The warp is this scheduler's,
  unsigned warp = 0;  // and has this number here.
  unsigned slot = 0;  // Among the SM's.
  uint32_t pc = 0;
  uint64_t line = 0;  // The address, less its seven low bits.
  LaneMask lanes = 0;
  bool last = false;  // Of its instruction.
};

// What L1 did with a request.
struct Outcome {
  bool found = false;   // The line was there, or on its way.
  bool evicts = false;  // It took the place of `victim`.
  uint64_t victim = 0;
  // The warp that brought in the line which was found or evicted.
  bool owner_is_mine = false;
  unsigned owner = 0;
  unsigned owner_slot = 0;
};

class Policy {
 public:
  virtual ~Policy() = default;

  // Called when some warp is ready. Returns ready warps, of which the oldest issues. If it returns
  // none, the slot is lost.
  virtual WarpMask pick(const View& view) = 0;

  // The pick has issued `count` instructions, from `pc` on. It does not if a constant misses.
  virtual void issued(unsigned /*warp*/, uint32_t /*pc*/, unsigned /*count*/) {}

  // Asked about this scheduler's requests, perhaps more than once each. If true, a miss takes no
  // line in L1, and fetches only the sectors that it needs.
  virtual bool bypasses(const Request& /*request*/) const { return false; }

  virtual void looked_up(uint64_t /*cycle*/, const Request& /*request*/,
                         const Outcome& /*outcome*/) {}

  // A warp awaits one more reply from the chip, or one fewer.
  virtual void missed(unsigned /*warp*/) {}
  virtual void filled(unsigned /*warp*/) {}

  virtual void launched(unsigned /*warp*/) {}
};

}  // namespace smx::sm

// Ends the file of a user's own policy. The class is constructed from the Settings.
#define SMX_POLICY(Class)                                                     \
  extern "C" [[gnu::visibility("default")]] smx::sm::Policy* smx_make_policy( \
      const smx::Settings& settings) {                                        \
    return new Class(settings);                                               \
  }
