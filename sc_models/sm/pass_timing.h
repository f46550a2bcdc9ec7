// What a pass costs beyond its own cycle: the data array's time, and its warp's.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sc_models/sm/decoder.h"
#include "sc_models/sm/unit.h"
#include "sc_models/sm_interface.h"

namespace smx::sm {

class PassTiming : public sc_module {
 public:
  PassTiming(const sc_module_name& name, const Settings& settings)
      : sc_module(name), settings_(settings) {}

  void reset() { free_at_ = carried_ = 0; }
  bool rested(uint64_t cycle) const { return cycle >= free_at_; }

  // The array moves so many bytes a cycle, and the next pass waits until less than that is left.
  void occupy(uint64_t cycle, MemoryEvent event, const Decoded& decoded) {
    using enum MemoryEvent;
    if (event == Shared || event == SharedConflict) {
      const unsigned row = settings_.shared_row_bytes;
      const unsigned bytes = std::min(row, warp_bytes(decoded));
      const bool too_wide = decoded.element.bytes == 16 && row < 256;  // For banks of 4 bytes.
      move(cycle, too_wide ? bytes + bytes / 2 : bytes, settings_.shared_cycle_bytes);
    } else if (event == L1Hit || event == ReadOnlyHit || event == LocalStore) {
      move(cycle, kLineBytes, settings_.l1_cycle_bytes);
    }
  }

  // The cycles that the warp owes for its instruction's pass `number`, counting from 0.
  unsigned replay_cycles(const Decoded& decoded, unsigned number, bool lost_lock) const {
    unsigned cycles = lost_lock ? settings_.first_replay - 1 : 0;
    if (number == 0) {
      return cycles + (decoded.action == Action::StoreUnlock ? settings_.unlock_cycles : 0);
    }
    if (decoded.action == Action::CompareSwap) return 0;  // Its lanes never go together.
    const unsigned needed = needed_passes(decoded);
    if (number == needed) cycles += settings_.first_replay - 1;
    if (number > needed) cycles += settings_.later_replay - 1;
    return cycles;
  }

 private:
  static unsigned warp_bytes(const Decoded& decoded) {
    return kWarpSize * std::max<unsigned>(4, decoded.element.bytes);
  }

  unsigned needed_passes(const Decoded& decoded) const {
    if (decoded.space == Space::Shared) {
      return std::max(1U, warp_bytes(decoded) / settings_.shared_row_bytes);
    }
    return std::max(settings_.strict_coalescing ? 2U : 1U, warp_bytes(decoded) / kLineBytes);
  }

  void move(uint64_t cycle, unsigned bytes, unsigned rate) {
    if (cycle == free_at_) bytes += carried_;
    free_at_ = cycle;
    do {
      bytes -= std::min(bytes, rate);
      ++free_at_;
    } while (bytes >= rate);
    carried_ = bytes;
  }

  const Settings settings_;
  uint64_t free_at_ = 0;
  unsigned carried_ = 0;  // Bytes still to move in that cycle.
};

}  // namespace smx::sm
