// The tags of L1 or of the read-only cache: 32 sets of 128-byte lines, replaced in turn.
//
// A miss reserves its line at once. The line is then pending until its data comes, and later misses
// on it join the first. A pending line that is dropped stays reserved, but nothing hits it again.
#pragma once

#include <array>
#include <cstdint>

#include "sc_models/sm/unit.h"
#include "sc_models/sm_interface.h"

namespace smx::sm {

class CacheTags : public sc_module {
 public:
  static constexpr unsigned kSets = 32;
  static constexpr unsigned kMaxWays = 12;

  struct Entry {
    uint64_t address = 0;
    bool valid = false;
    bool pending = false;
    bool dirty = false;
    uint8_t last_miss = 0;  // While pending, the last miss register that waits for it.
    uint8_t owner = 0;      // The slot of the warp that brought it in.
  };

  CacheTags(const sc_module_name& name, unsigned ways) : sc_module(name), ways_(ways) {}

  void reset(unsigned ways) {
    ways_ = ways;
    entries_ = {};
    victims_ = {};
    empty_ = true;
  }

  Entry* find(uint64_t address) {
    if (empty_) return nullptr;
    for (unsigned way = 0; way < ways_; ++way) {
      Entry& entry = entries_[way * kSets + set_of(address)];
      if (entry.valid && entry.address == address) return &entry;
    }
    return nullptr;
  }

  Entry& victim(uint64_t address) {
    const unsigned set = set_of(address);
    return entries_[victims_[set] * kSets + set];
  }

  void reserve_victim(uint64_t address, uint8_t miss, uint8_t owner) {
    victim(address) = {
        .address = address, .valid = true, .pending = true, .last_miss = miss, .owner = owner};
    uint8_t& way = victims_[set_of(address)];
    way = way + 1U == ways_ ? 0 : way + 1;
    empty_ = false;
  }

  Entry* first_dirty() {
    for (Entry& entry : entries_) {
      if (entry.dirty) return &entry;
    }
    return nullptr;
  }

  void drop_clean() {
    if (empty_) return;
    empty_ = true;
    for (Entry& entry : entries_) {
      entry.valid = entry.valid && entry.dirty;
      empty_ = empty_ && !entry.valid;
    }
  }

  // Where a line's data lies in 64 KB: way 0 at the top, so that shared memory can have the bottom.
  unsigned offset_of(const Entry& entry) const {
    const auto index = static_cast<unsigned>(&entry - entries_.data());
    return ((15 - index / kSets) * kSets + index % kSets) * kLineBytes;
  }

 private:
  static unsigned set_of(uint64_t address) { return address / kLineBytes % kSets; }

  unsigned ways_;
  bool empty_ = true;  // No line is valid, so a search can be skipped.
  std::array<uint8_t, kSets> victims_{};
  std::array<Entry, kSets * kMaxWays> entries_{};
};

}  // namespace smx::sm
