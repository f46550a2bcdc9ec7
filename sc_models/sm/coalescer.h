// The coalescer: which lanes of a global, local or constant access one pass serves.
#pragma once

#include "arch/lanes.h"
#include "sc_models/sm/decoder.h"
#include "sc_models/sm_interface.h"

namespace smx::sm {

// The lowest pending lane, and every other in the same 128-byte line. A pass moves at most 128
// bytes, so 8-byte accesses go by half-warps and 16-byte ones by quarters. Atomics on one address
// take a pass each, as does each lane of a compare-and-swap and each address of a constant load.
LaneMask coalesce(const Decoded& decoded, const LaneAddresses& addresses, LaneMask pending);

// G80's rule, for the lanes of a pass. A half-warp goes together only if each of its active lanes k
// touches word k of one segment, and otherwise lane by lane. 16-byte words go by quarters.
LaneMask in_sequence(const Decoded& decoded, const LaneAddresses& addresses, LaneMask active,
                     LaneMask served);

// What a pass's lanes touch of their line.
uint8_t sectors_touched(const LineOffsets& offsets, LaneMask lanes);
std::array<uint64_t, 2> bytes_touched(const LineOffsets& offsets, LaneMask lanes, unsigned bytes);

}  // namespace smx::sm
