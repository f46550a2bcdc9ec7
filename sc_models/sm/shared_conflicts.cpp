#include "sc_models/sm/shared_conflicts.h"

#include <algorithm>

#include "arch/vectorized.h"

namespace smx::sm {

SMX_VECTORIZED LaneMask conflict_free_lanes(const Lanes& addresses, LaneMask pending,
                                            unsigned row_bytes, bool wide_banks) {
  constexpr LaneMask kLowerHalf = 0xffff;
  const unsigned row_shift = std::countr_zero(row_bytes);
  const unsigned bank_shift = wide_banks && row_bytes == 256 ? 3 : 2;
  const unsigned bank_mask = row_bytes == 64 ? 15 : 31;
  if (row_bytes == 64 && (pending & kLowerHalf) != 0) pending &= kLowerHalf;

  // Most accesses keep to one row, or span too little to meet a bank twice.
  uint32_t least = ~0U;
  uint32_t most = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    least = std::min(least, addresses[lane] | ~ones_for(pending, lane));
    most = std::max(most, addresses[lane] & ones_for(pending, lane));
  }
  if ((least ^ most) < row_bytes || (most >> bank_shift) - (least >> bank_shift) <= bank_mask)
    return pending;

  std::array<uint16_t, kWarpSize> rows{};
  LaneMask served = 0;
  uint32_t taken = 0;
  for (const unsigned lane : SetBits(pending)) {
    const unsigned bank = addresses[lane] >> bank_shift & bank_mask;
    const auto row = static_cast<uint16_t>(addresses[lane] >> row_shift);
    rows[bank] = has_bit(taken, bank) ? rows[bank] : row;
    taken |= bit(bank);
    served |= static_cast<LaneMask>(rows[bank] == row) << lane;
  }
  return served;
}

}  // namespace smx::sm
