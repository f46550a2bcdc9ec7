// Moves data between a warp's lanes and the bytes that they address, for both C++ models.
#pragma once

#include <array>
#include <cstdint>

#include "arch/instruction.h"
#include "arch/lanes.h"

namespace smx {

using LineOffsets = std::array<uint8_t, kWarpSize>;  // Of each lane, in its line.

// What each lane moves.
struct Element {
  uint8_t bytes = 0;
  bool extends_sign = false;
};
Element element_of(const Instruction& access);

// The registers that a store reads, lowest word first.
using StoredWords = std::array<const Lanes*, 4>;

// Lane n's bytes are at base + offsets[n]. A wide element fills successive registers.
void gather(Element element, const void* base, const LineOffsets& offsets, LaneMask lanes,
            Lanes* registers);
void gather(Element element, const void* base, const Lanes& offsets, LaneMask lanes,
            Lanes* registers);
void gather(Element element, const void* base, const LaneAddresses& offsets, LaneMask lanes,
            Lanes* registers);

// Where lanes store to the same bytes, the highest wins.
void scatter(Element element, void* base, const LineOffsets& offsets, LaneMask lanes,
             const StoredWords& words);
void scatter(Element element, void* base, const Lanes& offsets, LaneMask lanes,
             const StoredWords& words);
void scatter(Element element, void* base, const LaneAddresses& offsets, LaneMask lanes,
             const StoredWords& words);

}  // namespace smx
