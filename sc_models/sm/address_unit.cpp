#include "sc_models/sm/address_unit.h"

#include "arch/vectorized.h"

namespace smx::sm {

SMX_VECTORIZED void find_places(const MemoryInstruction& __restrict access,
                                LaneAddresses& __restrict in_space, Places& __restrict places) {
  const Decoded& decoded = *access.issued.decoded;
  const int64_t offset = decoded.instruction.immediate;
  const uint64_t base = access.base;
  const uint64_t aligned = ~uint64_t{decoded.element.bytes - 1U};
  const auto narrow = [&](unsigned lane) {
    return access.address_low[lane] + static_cast<uint32_t>(offset);
  };
  const auto each_lane = [&](auto given, auto in_sm) {
    for (uint64_t lane = 0; lane < kWarpSize; ++lane) {
      const uint64_t address = given(lane);
      in_space[lane] = address;
      places.addresses[lane] = in_sm(address & aligned, lane);
    }
  };
  switch (decoded.space) {
    case Space::Shared:
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        in_space[lane] = narrow(lane);
        places.in_array[lane] =
            (static_cast<uint32_t>(base) + (narrow(lane) & static_cast<uint32_t>(aligned))) %
            kArrayBytes;
      }
      return;
    case Space::Local:
      each_lane(narrow, [&](uint64_t address, uint64_t lane) {
        return base + address / 4 * kLineBytes + 4 * lane + address % 4;
      });
      break;
    case Space::Constant:
      each_lane([&](unsigned lane) { return narrow(lane) % kConstantBankBytes; },
                [&](uint64_t address, uint64_t) { return base + address; });
      break;
    default:
      each_lane(
          [&](unsigned lane) {
            return (uint64_t{access.address_high[lane]} << 32 | access.address_low[lane]) + offset;
          },
          [](uint64_t address, uint64_t) { return address; });
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    places.offsets[lane] = places.addresses[lane] % kLineBytes;
}

}  // namespace smx::sm
