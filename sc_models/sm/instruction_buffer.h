// Fetch for one scheduler, and the few instructions that each path of its warps has fetched ahead.
//
// One path a cycle fetches up to the end of an aligned group of four. Of a warp's two paths, the
// one that waits for its turn goes first.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "sc_models/sm/fetch_arbiter.h"
#include "sc_models/sm/fetch_cache.h"
#include "sc_models/sm/path_turns.h"

namespace smx::sm {

class InstructionBuffer : public sc_module {
 public:
  InstructionBuffer(const sc_module_name& name, InstructionCache& cache)
      : sc_module(name), cache_(cache), arbiter_("fetch_arbiter") {}

  void reset() {
    state_ = {};
    arbiter_.reset();
  }

  WarpMask parked() const { return state_.parked; }
  uint32_t pc(Path path) const { return of(path).pc; }
  unsigned count(Path path) const { return of(path).count; }
  const Decoded& peek(Path path, unsigned ahead) const {
    const Buffer& buffer = of(path);
    return *buffer.entries[(buffer.pc + ahead) % kEntries];
  }

  void pop(Path path, unsigned instructions) {
    Buffer& buffer = of(path);
    buffer.pc = (buffer.pc + instructions) & kPcMask;
    resize(path, buffer.count - instructions);
  }

  void restart(Path path, uint32_t pc) {
    of(path).pc = pc;
    resize(path, 0);
  }

  // Picks this cycle's path among `alive`. Call it once a cycle, before the issue stage pops.
  std::optional<Path> choose(WarpMask alive, const PathTurns& turns, unsigned last_issued) {
    const WarpMask others = turns.other(state_.has_room);
    const WarpMask wanting = alive & (turns.current(state_.has_room) | others) & ~state_.parked;
    if (!cache_.busy()) state_.parked = 0;
    if (wanting == 0) return std::nullopt;
    const unsigned warp = arbiter_.grant(wanting, last_issued);
    return Path{warp, turns.turn(warp) ^ (others >> warp & 1)};
  }

  Lookup fetch(Path path) {
    Buffer& buffer = of(path);
    const uint32_t first = (buffer.pc + buffer.count) & kPcMask;
    const Decoded* const* words = cache_.find(kCodeBase + uint64_t{8} * first);
    if (words == nullptr) {
      state_.parked |= bit(path.warp);
      return Lookup::Miss;
    }
    const unsigned fetched = kFetchWidth - first % kFetchWidth;
    for (unsigned i = 0; i < fetched; ++i) buffer.entries[(first + i) % kEntries] = words[i];
    resize(path, buffer.count + fetched);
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

  Buffer& of(Path path) { return state_.buffers[path.number][path.warp]; }
  const Buffer& of(Path path) const { return state_.buffers[path.number][path.warp]; }

  void resize(Path path, unsigned count) {
    of(path).count = count;
    assign_bit(state_.has_room[path.number], path.warp, count + kFetchWidth <= kEntries);
  }

  InstructionCache& cache_;
  FetchArbiter arbiter_;
  struct State {
    PathMasks has_room{};
    WarpMask parked = 0;  // After a miss.
    ForEachPath<Buffer> buffers{};
  } state_;
};

}  // namespace smx::sm
