// What a waveform shows of an SM beyond its probe. Both SMs fill it from their own state.
// SmModel::look_inside() comes before a step, and the result is there once that step has run.
#pragma once

#include <array>
#include <cstdint>

#include "sc_models/sm_interface.h"

namespace smx {

// What keeps a warp from issuing. A warp that is Ready may yet wait for its turn or for a unit.
SMX_NAMED_ENUM(WarpCondition, Absent, Exited, Barrier, Branch, Fetch, Constant, Memory, Dependency,
               Replay, Ready);

// A bit for each of one scheduler's warps. The first of these that applies is a warp's condition.
struct WarpMasks {
  uint32_t resident, exited, resolving, running, fetched, memory_wait, blocked, constant_parked,
      owing;

  WarpCondition condition(unsigned warp) const {
    if (!has_bit(resident, warp)) return WarpCondition::Absent;
    if (has_bit(exited, warp)) return WarpCondition::Exited;
    if (has_bit(resolving, warp)) return WarpCondition::Branch;
    if (!has_bit(running, warp)) return WarpCondition::Barrier;
    if (!has_bit(fetched, warp)) return WarpCondition::Fetch;
    if (has_bit(memory_wait, warp)) return WarpCondition::Memory;
    if (has_bit(blocked, warp)) return WarpCondition::Dependency;
    if (has_bit(constant_parked, warp)) return WarpCondition::Constant;
    return has_bit(owing, warp) ? WarpCondition::Replay : WarpCondition::Ready;
  }
};

struct SmInsides {
  struct Warp {
    WarpCondition condition = WarpCondition::Absent;
    // The scoreboard: what awaits a result, unless it is Absent. PT's flag stands for a fence.
    uint16_t pending_flags = 0;
    std::array<uint64_t, 4> pending_registers{};
  };

  // The instruction whose lanes an execution unit is computing.
  struct Work {
    bool busy = false;
    uint8_t warp = 0;  // Slot.
    uint32_t pc = 0;
  };

  struct Partition {
    uint8_t reader = 0;                           // The slot of the warp whose operands are read.
    std::array<uint8_t, kRegisterBanks> reads{};  // RZ where a bank reads nothing.
    std::array<Work, 4> units{};                  // Indexed by Unit.
  };

  std::array<Warp, kMaxWarps> warps{};  // By slot.
  std::array<Partition, kMaxSchedulers> partitions{};
  std::array<Work, kMaxSchedulers / 2> shared_alus{};
};

}  // namespace smx
