// A resident block in the functional model: its warps, its shared memory and its barriers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "arch/execute.h"
#include "arch/warp_paths.h"
#include "sc_models/stuck_warps.h"

namespace smx {

inline constexpr Lanes kZeroLanes{};

struct FunctionalWarp {
  WarpState state;
  uint32_t pc = 0;
  uint32_t last_control_pc = 0;
  uint32_t quantum = 0;  // Instructions left in its turn.
  unsigned number = 0;   // In its block.
  std::byte* local = nullptr;
  WarpPaths paths;

  // One register of a source operand.
  const Lanes& source(uint8_t reg, unsigned word = 0) const {
    return reg == kZeroRegister ? kZeroLanes : state.registers[reg + word];
  }
};

// Its storage serves one block after another.
class FunctionalBlock {
 public:
  // Shared memory ends with this many spare bytes, where stray reads are sent.
  static constexpr unsigned kSpareBytes = 16;

  // `local` has room for the local memory of all its warps.
  FunctionalBlock(const Grid& grid, const std::vector<Lanes>& thread_ids, std::byte* local);

  void start(const Grid& grid, uint64_t block_index, unsigned block_place);

  // Bits of these masks are warps. A waiting warp is at a barrier, or its lanes await each other.
  uint32_t live() const { return live_; }
  uint32_t runnable() const { return live_ & ~waiting_; }
  std::vector<WarpPlace> places() const;  // Of the live warps.

  void arrive(unsigned warp, BarrierArrival arrival);
  void strand(unsigned warp) { waiting_ |= bit(warp); }
  void retire(unsigned warp);

  uint64_t index = 0;
  BlockId id{};
  unsigned place = 0;  // Among all the blocks that the GPU can hold.
  std::vector<FunctionalWarp> warps;
  std::vector<std::byte> shared;
  std::vector<bool> locks;  // One for each word of shared memory.

 private:
  struct Barrier {
    uint32_t waiting = 0;
    uint8_t arrived = 0;
    uint8_t expected = 0;  // 0 is the live warps.
  };
  void release_if_complete(Barrier& barrier);

  std::vector<Lanes> registers_;
  std::array<Barrier, kBarriers> barriers_{};
  uint32_t live_ = 0;
  uint32_t waiting_ = 0;
};

}  // namespace smx
