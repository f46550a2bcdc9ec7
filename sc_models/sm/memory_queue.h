// The load/store queue: memory instructions of all schedulers, in the order of their issue.
#pragma once

#include <array>
#include <cstdint>

#include "sc_models/sm/writeback.h"

namespace smx::sm {

struct MemoryInstruction {
  Issued issued;
  uint64_t arrives_at = 0;  // The first cycle in which it can be at the head.
  uint64_t base = 0;        // Of its shared memory, local memory or constant bank.
  LaneMask lanes = 0;
  Lanes address_low{};
  Lanes address_high{};
  std::array<Lanes, 4> data{};

  StoredWords words() const { return {data.data(), &data[1], &data[2], &data[3]}; }
};

class MemoryQueue : public sc_module {
 public:
  MemoryQueue(const sc_module_name& name, unsigned schedulers)
      : sc_module(name), schedulers_(schedulers) {}

  void reset() { first_ = count_ = 0; }

  // Every scheduler may issue a memory instruction in a cycle, or none may, so none can starve.
  bool open() const { return count_ + schedulers_ <= kDepth; }

  bool empty() const { return count_ == 0; }

  MemoryInstruction& push() { return entries_[(first_ + count_++) % kDepth]; }

  const MemoryInstruction* head(uint64_t cycle) const {
    return count_ != 0 && entries_[first_].arrives_at <= cycle ? &entries_[first_] : nullptr;
  }

  void pop() {
    first_ = (first_ + 1) % kDepth;
    --count_;
  }

 private:
  static constexpr unsigned kDepth = 16;

  unsigned schedulers_;
  unsigned first_ = 0;
  unsigned count_ = 0;
  std::array<MemoryInstruction, kDepth> entries_{};
};

}  // namespace smx::sm
