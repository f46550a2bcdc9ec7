// Holds items until the cycle in which they are due.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace smx::sm {

// Nothing may be due `Depth` or more cycles ahead, and no cycle with an item may be skipped.
template <typename Item, unsigned Depth>
class DelayLine {
 public:
  void add(uint64_t due, const Item& item) {
    slots_[due % Depth].push_back(item);
    latest_ = std::max(latest_, due);
  }

  // The first cycle from this one on with an item, or else one that never comes.
  uint64_t next_due(uint64_t cycle) const {
    while (cycle <= latest_ && slots_[cycle % Depth].empty()) ++cycle;
    return cycle <= latest_ ? cycle : ~uint64_t{0};
  }

  const std::vector<Item>& due_at(uint64_t cycle) const { return slots_[cycle % Depth]; }

  template <typename Visit>
  void take(uint64_t cycle, Visit visit) {
    std::vector<Item>& slot = slots_[cycle % Depth];
    for (const Item& item : slot) visit(item);
    slot.clear();
  }

 private:
  uint64_t latest_ = 0;
  std::array<std::vector<Item>, Depth> slots_;
};

}  // namespace smx::sm
