// The address unit: where each lane of a memory instruction goes.
#pragma once

#include "sc_models/lane_transfer.h"
#include "sc_models/sm/memory_queue.h"

namespace smx::sm {

constexpr unsigned kArrayBytes = 64 * 1024;  // Of shared memory and L1 together.

// Aligned, and with the space's base added.
struct Places {
  Lanes in_array{};           // Of a shared access.
  LaneAddresses addresses{};  // Of any other,
  LineOffsets offsets{};      // and their lowest bits.
};

// `in_space` gets the addresses as the program gave them.
void find_places(const MemoryInstruction& access, LaneAddresses& in_space, Places& places);

}  // namespace smx::sm
