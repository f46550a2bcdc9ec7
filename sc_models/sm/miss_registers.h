// The miss registers: one for each pass that waits for a reply. Its number is the request's tag.
//
// An instruction's first miss is its leader, which counts the lanes still to be written and stays
// allocated until there are none. Misses on one pending line are chained, and share one reply.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "sc_models/sm/cache_tags.h"
#include "sc_models/sm/writeback.h"

namespace smx::sm {

class MissRegisters : public sc_module {
 public:
  static constexpr unsigned kCount = 128;

  struct Miss {
    Issued issued;
    LaneMask lanes = 0;
    LaneMask remaining = 0;  // Only in a leader.
    uint8_t leader = 0;
    std::optional<uint8_t> next;
    CacheTags::Entry* line = nullptr;  // The line that it reserved, if any,
    uint8_t* line_data = nullptr;      // and where that line's data goes.
    LineOffsets offsets{};
  };

  explicit MissRegisters(const sc_module_name& name) : sc_module(name) {}

  void reset() { used_ = {}; }
  bool full() const { return (used_[0] & used_[1]) == ~uint64_t{0}; }
  Miss& operator[](uint8_t tag) { return misses_[tag]; }

  uint8_t allocate() {
    const unsigned tag = ~used_[0] != 0 ? lowest_bit(~used_[0]) : 64 + lowest_bit(~used_[1]);
    toggle(tag);
    return tag;
  }

  // A miss's reply has been written.
  void filled(uint8_t tag) {
    if (misses_[tag].leader != tag) toggle(tag);
  }

  // Counts lanes of a leader's instruction as written. True if they were the last.
  bool written(uint8_t leader, LaneMask lanes) {
    misses_[leader].remaining &= ~lanes;
    if (misses_[leader].remaining != 0) return false;
    toggle(leader);
    return true;
  }

 private:
  void toggle(unsigned tag) { used_[tag / 64] ^= uint64_t{1} << (tag % 64); }

  std::array<uint64_t, 2> used_{};
  std::array<Miss, kCount> misses_{};
};

}  // namespace smx::sm
