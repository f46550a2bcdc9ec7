// Shared memory's bank conflicts: which lanes one pass serves.
#pragma once

#include <array>
#include <cstdint>

#include "arch/lanes.h"

namespace smx::sm {

// A row is 256 bytes across 32 banks. Successive 4-byte words lie in successive banks, or 8-byte
// words with `wide_banks`. Each bank reads the row that its lowest pending lane wants, and serves
// every lane that wants that row.
inline LaneMask conflict_free_lanes(const LaneAddresses& addresses, LaneMask pending,
                                    bool wide_banks) {
  constexpr unsigned kRowBytes = 256;
  constexpr unsigned kBanks = 32;
  const unsigned bank_shift = wide_banks ? 3 : 2;

  std::array<uint8_t, kBanks> rows{};
  for (unsigned lane = kWarpSize; lane-- > 0;) {
    const uint64_t address = addresses[lane];
    if (has_bit(pending, lane)) rows[(address >> bank_shift) % kBanks] = address / kRowBytes;
  }
  LaneMask served = 0;
  for (const unsigned lane : SetBits(pending)) {
    const uint64_t address = addresses[lane];
    served |= static_cast<LaneMask>(rows[(address >> bank_shift) % kBanks] == address / kRowBytes)
              << lane;
  }
  return served;
}

}  // namespace smx::sm
