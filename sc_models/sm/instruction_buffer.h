// Fetch for one scheduler, and the few instructions that each of its warps has fetched ahead.
//
// One warp a cycle fetches up to the end of an aligned group of four: the warp that issued last if
// it has room, so that it can go on issuing pairs, and otherwise the others in turn.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "sc_models/sm/fetch_cache.h"

namespace smx::sm {

class InstructionBuffer : public sc_module {
 public:
  InstructionBuffer(const sc_module_name& name, InstructionCache& cache)
      : sc_module(name), cache_(cache) {}

  void reset() { state_ = {}; }

  uint32_t pc(unsigned warp) const { return state_.warps[warp].pc; }
  unsigned count(unsigned warp) const { return state_.warps[warp].count; }
  const Decoded& peek(unsigned warp, unsigned ahead) const {
    const Buffer& buffer = state_.warps[warp];
    return *buffer.entries[(buffer.pc + ahead) % kEntries];
  }

  void pop(unsigned warp, unsigned instructions) {
    Buffer& buffer = state_.warps[warp];
    buffer.pc = (buffer.pc + instructions) & kPcMask;
    resize(warp, buffer.count - instructions);
  }

  void restart(unsigned warp, uint32_t pc) {
    state_.warps[warp].pc = pc;
    resize(warp, 0);
  }

  // Picks this cycle's warp among `alive`. Call it once a cycle, before the issue stage pops.
  std::optional<unsigned> choose(WarpMask alive, unsigned last_issued) {
    const WarpMask candidates = alive & state_.has_room & ~state_.parked;
    if (!cache_.busy()) state_.parked = 0;
    if (candidates == 0) return std::nullopt;
    state_.last =
        has_bit(candidates, last_issued) ? last_issued : next_in_circle(candidates, state_.last);
    return state_.last;
  }

  Lookup fetch(unsigned warp) {
    Buffer& buffer = state_.warps[warp];
    const uint32_t first = (buffer.pc + buffer.count) & kPcMask;
    const Decoded* const* words = cache_.find(kCodeBase + uint64_t{8} * first);
    if (words == nullptr) {
      state_.parked |= bit(warp);
      return Lookup::Miss;
    }
    const unsigned fetched = kFetchWidth - first % kFetchWidth;
    for (unsigned i = 0; i < fetched; ++i) buffer.entries[(first + i) % kEntries] = words[i];
    resize(warp, buffer.count + fetched);
    return Lookup::Hit;
  }

 private:
  static constexpr unsigned kEntries = 8;
  static constexpr unsigned kFetchWidth = 4;

  struct Buffer {
    uint32_t pc = 0;  // Of the next instruction to issue.
    uint32_t count = 0;
    std::array<const Decoded*, kEntries> entries{};  // Indexed by PC.
  };

  void resize(unsigned warp, unsigned count) {
    state_.warps[warp].count = count;
    assign_bit(state_.has_room, warp, count + kFetchWidth <= kEntries);
  }

  InstructionCache& cache_;
  struct State {
    WarpMask has_room = 0;
    WarpMask parked = 0;  // After a miss.
    unsigned last = 0;
    std::array<Buffer, kMaxSchedulerWarps> warps{};
  } state_;
};

}  // namespace smx::sm
