#include "sc_models/sm/coalescer.h"

#include "arch/vectorized.h"

namespace smx::sm {

SMX_VECTORIZED LaneMask coalesce(const Decoded& decoded, const LaneAddresses& addresses,
                                 LaneMask pending) {
  const unsigned first = lowest_bit(pending);
  if (decoded.action == Action::CompareSwap) return bit(first);
  if (decoded.element.bytes > 4) {
    const unsigned group = kLineBytes / decoded.element.bytes;
    pending &= (bit(group) - 1) << (first / group * group);
  }
  const uint64_t span = decoded.space == Space::Constant ? 1 : kLineBytes;
  if (std::has_single_bit(pending)) return pending;
  uint64_t together = 0;
  for (uint64_t lane = 0; lane < kWarpSize; ++lane) {
    together |= static_cast<uint64_t>(((addresses[lane] ^ addresses[first]) & -span) == 0) << lane;
  }
  LaneMask served = pending & together;
  if (decoded.action != Action::Atomic) return served;

  uint32_t words = 0;
  for (const unsigned lane : SetBits(served)) {
    const unsigned word = addresses[lane] % kLineBytes / 4;
    if (has_bit(words, word)) served &= ~bit(lane);
    words |= bit(word);
  }
  return served;
}

LaneMask in_sequence(const Decoded& decoded, const LaneAddresses& addresses, LaneMask active,
                     LaneMask served) {
  const unsigned first = lowest_bit(served);
  const unsigned size = decoded.element.bytes == 16 ? 8 : 16;
  const LaneMask group = active & (bit(size) - 1) << (first / size * size);
  if (decoded.element.bytes < 4 || (served & group) != group) return bit(first);
  const uint64_t segment = addresses[first] & ~uint64_t{size * decoded.element.bytes - 1};
  for (const unsigned lane : SetBits(group)) {
    if (addresses[lane] != segment + lane % size * decoded.element.bytes) return bit(first);
  }
  return group;
}

SMX_VECTORIZED uint8_t sectors_touched(const LineOffsets& offsets, LaneMask lanes) {
  if (std::has_single_bit(lanes)) return bit(offsets[lowest_bit(lanes)] / kSectorBytes);
  uint32_t sectors = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    sectors |= (lanes >> lane & 1) << offsets[lane] / kSectorBytes;
  return sectors;
}

SMX_VECTORIZED std::array<uint64_t, 2> bytes_touched(const LineOffsets& offsets, LaneMask lanes,
                                                     unsigned bytes) {
  const uint64_t element = bit(bytes) - 1;
  uint64_t low = 0;
  uint64_t high = 0;
  for (uint64_t lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t offset = offsets[lane];
    const uint64_t touched = (element & ones_for(lanes, lane)) << offset % 64;
    low |= touched & (offset / 64 - 1);
    high |= touched & -(offset / 64);
  }
  return {low, high};
}

}  // namespace smx::sm
