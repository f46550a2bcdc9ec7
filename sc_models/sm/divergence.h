// The paths of one scheduler's warps (arch/warp_paths.h), and the control instructions in flight.
#pragma once

#include <array>
#include <cstdint>

#include "arch/warp_paths.h"
#include "sc_models/sm/unit.h"

namespace smx::sm {

class Divergence : public sc_module {
 public:
  struct Resolution {
    Path path;
    WarpPaths::Outcome outcome{};
  };

  explicit Divergence(const sc_module_name& name) : sc_module(name) {}

  void reset() { state_ = {}; }
  void launch(unsigned warp, LaneMask lanes) { paths_[warp].start(lanes); }
  const WarpPaths& paths(unsigned warp) const { return paths_[warp]; }
  WarpPaths& paths(unsigned warp) { return paths_[warp]; }

  // Paths that may not issue until their control instruction resolves.
  const PathMasks& resolving() const { return state_.resolving; }

  void issue(uint64_t cycle, Path path, const Instruction& instruction, uint32_t pc,
             LaneMask guarded, const Lanes& a, const Lanes& b) {
    const unsigned slot = (cycle + kDispatchDelay) % kSlots;
    state_.in_flight[slot] = {
        path, paths_[path.warp].execute(instruction, pc, guarded, a, b, path.number)};
    state_.due |= bit(slot);
    state_.resolving[path.number] |= bit(path.warp);
  }

  // The instruction that takes effect in this cycle, or null.
  const Resolution* resolve(uint64_t cycle) {
    const unsigned slot = cycle % kSlots;
    if (!has_bit(state_.due, slot)) return nullptr;
    state_.due &= ~bit(slot);
    const Path path = state_.in_flight[slot].path;
    state_.resolving[path.number] &= ~bit(path.warp);
    return &state_.in_flight[slot];
  }

 private:
  static constexpr unsigned kSlots = 8;

  struct State {
    PathMasks resolving{};
    uint32_t due = 0;
    std::array<Resolution, kSlots> in_flight{};
  } state_;
  std::array<WarpPaths, kMaxSchedulerWarps> paths_{};
};

}  // namespace smx::sm
