// A warp's 32 lanes: one register across them, and sets of them.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace smx {

constexpr unsigned kWarpSize = 32;

using LaneMask = uint32_t;
constexpr LaneMask kAllLanes = ~LaneMask{0};

struct alignas(64) Lanes : std::array<uint32_t, kWarpSize> {};
using LaneAddresses = std::array<uint64_t, kWarpSize>;

constexpr uint32_t bit(unsigned index) { return uint32_t{1} << index; }
constexpr bool has_bit(uint64_t mask, unsigned index) { return ((mask >> index) & 1) != 0; }
constexpr unsigned lowest_bit(uint64_t mask) { return std::countr_zero(mask); }

// The positions of a mask's ones, lowest first: for (unsigned lane : SetBits(active)).
class SetBits {
 public:
  constexpr explicit SetBits(uint64_t mask) : mask_(mask) {}
  constexpr SetBits begin() const { return *this; }
  static constexpr SetBits end() { return SetBits(0); }
  constexpr unsigned operator*() const { return lowest_bit(mask_); }
  constexpr void operator++() { mask_ &= mask_ - 1; }
  constexpr bool operator==(const SetBits&) const = default;

 private:
  uint64_t mask_;
};

}  // namespace smx
