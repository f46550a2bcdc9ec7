// MRPB's request buffer (Jia, Shaw and Martonosi, HPCA 2014): a queue for each warp, between the
// coalescer and L1. The lowest-numbered warp's requests go first, so few warps use L1 at a time.
//
// It holds only loads. A filter remembers their lines, so that no store overtakes a load of the
// same one. After kBatch requests it takes no more until it is empty, so none waits for ever.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <vector>

#include "sc_models/sm/miss_registers.h"

namespace smx::sm {

class RequestBuffer : public sc_module {
 public:
  struct Load {
    Issued issued;
    uint64_t line = 0;
    LaneMask lanes = 0;
    LaneMask remaining = 0;  // Of its instruction, these included.
    LineOffsets offsets{};
  };

  // With no entries, there is no buffer.
  RequestBuffer(const sc_module_name& name, unsigned entries)
      : sc_module(name), entries_(entries), loads_(size_t{entries} * kMaxWarps) {}

  void reset() { state_ = {}; }
  bool exists() const { return entries_ != 0; }
  bool empty() const { return state_.occupied == 0; }
  bool holds_warp(unsigned slot) const { return has_bit(state_.occupied, slot); }
  bool may_hold_line(uint64_t line) const { return state_.filter[hash(line)]; }
  bool has_room(unsigned slot) const {
    return state_.queues[slot].count < entries_ && state_.accepted < kBatch;
  }

  void push(const Load& load) {
    const unsigned slot = load.issued.slot;
    Queue& queue = state_.queues[slot];
    loads_[slot * entries_ + (queue.first + queue.count++) % entries_] = load;
    state_.occupied |= uint64_t{1} << slot;
    state_.filter.set(hash(load.line));
    ++state_.accepted;
  }

  unsigned lowest_slot() const { return lowest_bit(state_.occupied); }
  const Load& front(unsigned slot) const {
    return loads_[slot * entries_ + state_.queues[slot].first];
  }
  // The first miss of the instruction at the front.
  std::optional<uint8_t>& leader(unsigned slot) { return state_.queues[slot].leader; }

  void pop(unsigned slot) {
    Queue& queue = state_.queues[slot];
    if (front(slot).lanes == front(slot).remaining) queue.leader.reset();
    queue.first = (queue.first + 1) % entries_;
    if (--queue.count == 0) state_.occupied &= ~(uint64_t{1} << slot);
    if (!empty()) return;
    state_.filter.reset();
    state_.accepted = 0;
  }

 private:
  static constexpr unsigned kBatch = 512;
  static constexpr unsigned kFilterBits = 1024;

  static unsigned hash(uint64_t address) {
    const uint64_t line = address / kLineBytes;
    return (line ^ line / kFilterBits) % kFilterBits;
  }

  struct Queue {
    unsigned first = 0;
    unsigned count = 0;
    std::optional<uint8_t> leader;
  };

  unsigned entries_;
  struct State {
    uint64_t occupied = 0;
    unsigned accepted = 0;  // Since it was last empty, as are the filter's lines.
    std::bitset<kFilterBits> filter;
    std::array<Queue, kMaxWarps> queues{};
  } state_;
  std::vector<Load> loads_;
};

}  // namespace smx::sm
