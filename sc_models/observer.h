// How reports and traces watch a run. An observer changes nothing, and a run without one pays
// nothing.
#pragma once

#include <cstdint>

#include "sc_models/grids/sm_room.h"
#include "sc_models/sm_interface.h"

namespace smx {

// Whose warp is in a warp slot.
struct WarpSeat {
  const ManagedGrid* grid = nullptr;  // It lasts until Observer::end_grid().
  uint64_t block = 0;
  uint8_t number = 0;  // In the block.
};

// Watches one SM, in the order of that SM's cycles. SMs run ahead of each other, and on threads of
// their own, so it must write to nothing that another SM's observer uses.
class SmObserver {
 public:
  virtual ~SmObserver() = default;

  // Also when the warp's block resumes.
  virtual void start_warp(uint64_t /*cycle*/, unsigned /*slot*/, const WarpSeat& /*seat*/) {}
  // The warps of blocks that ended or were suspended in this cycle, which has been observed.
  virtual void end_warps(uint64_t /*cycle*/, uint64_t /*slots*/) {}
  // Called for the cycles in which the SM holds a block. There are several only while it sleeps,
  // and then `out` has nothing but stalls.
  virtual void observe(uint64_t cycle, uint64_t cycles, const SmOutputs& out) = 0;
};

// Watches the GPU. These are called while no SM runs. The functional model calls only those of
// grids and blocks, and its cycles mean nothing.
class Observer {
 public:
  virtual ~Observer() = default;

  // Asked once for each SM, before the run. Null leaves the SM unwatched.
  virtual SmObserver* sm(unsigned /*number*/) { return nullptr; }

  // Before its first block.
  virtual void start_grid(const ManagedGrid& /*grid*/) {}
  // Its history and counters are final. A grid that a fault drops never comes here.
  virtual void end_grid(const ManagedGrid& /*grid*/) {}
  // When the block is dispatched, and when its place is free again. The SM is a crossbar away.
  virtual void start_block(const PlacedBlock& /*block*/, uint64_t /*cycle*/) {}
  virtual void end_block(const PlacedBlock& /*block*/, uint64_t /*cycle*/, bool /*suspended*/) {}
};

}  // namespace smx
