#include "sc_models/access_checker.h"

#include "sc_models/vectorized.h"

namespace smx {
namespace {

// Whether every active address is from `first` to `last`, and a multiple of `bytes`. An address
// outside makes one of the two differences negative.
SMX_VECTORIZED bool all_within(const LaneAddresses& addresses, LaneMask lanes, uint64_t first,
                               uint64_t last, uint64_t bytes) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  uint64_t flaws = 0;
  for (uint64_t lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t address = addresses[lane];
    const uint64_t flaw =
        (((address - first) | (last - address)) & kSign) | (address & (bytes - 1));
    flaws |= flaw & -((uint64_t{lanes} >> lane) & 1);
  }
  return flaws == 0;
}

}  // namespace

void AccessChecker::start(const Grid& grid) {
  grid_ = &grid;
  warned_spaces_ = 0;
  recent_.fill({});
}

AccessChecker::Range AccessChecker::look_up(uint64_t address) const {
  const Allocation* allocation = memory_.find(address);
  return allocation != nullptr ? Range{allocation->address, allocation->bytes} : Range{};
}

AccessChecker::Range AccessChecker::range_of(const AccessProbe& access, uint64_t address) {
  return access.space == Space::Global ? allocation_at(address, access.pc)
                                       : Range{0, space_bytes(access.space, access.bank)};
}

bool AccessChecker::is_plain(const AccessProbe& access) {
  const Range range = range_of(access, access.addresses[lowest_bit(access.lanes)]);
  return range.bytes >= access.bytes &&
         all_within(access.addresses, access.lanes, range.base,
                    range.base + range.bytes - access.bytes, access.bytes);
}

bool AccessChecker::survives(const AccessProbe& access, uint64_t address) const {
  if (access.writes) return false;
  if (access.space == Space::Shared) return address < kSurvivable;
  if (access.space != Space::Global || !memory_.is_backed(address)) return false;
  const Allocation* near = memory_.nearest(address);
  return near != nullptr &&
         Range{near->address - kSurvivable, near->bytes + 2 * kSurvivable}.holds(address, 1);
}

std::string AccessChecker::examine(const AccessProbe& access, uint64_t block, unsigned warp) {
  std::string warning;
  for (const unsigned lane : SetBits(access.lanes)) {
    const uint64_t address = access.addresses[lane];
    const auto message = [&](std::string_view flaw) {
      return grid_->describe(block, warp * kWarpSize + lane, access.pc,
                             describe(access, address, flaw));
    };
    if (address % access.bytes != 0) {
      throw KernelFault(KernelFault::Kind::Misaligned, Error("{}", message("misaligned")));
    }
    if (range_of(access, address).holds(address, access.bytes)) continue;
    if (!survives(access, address)) {
      throw KernelFault(KernelFault::Kind::IllegalAddress, Error("{}", message("out-of-range")));
    }
    const auto space = static_cast<unsigned>(access.space);
    if (has_bit(warned_spaces_, space)) continue;
    warned_spaces_ |= bit(space);
    warning = message("out-of-range") + "; the value read is undefined";
  }
  return warning;
}

std::string AccessChecker::describe(const AccessProbe& access, uint64_t address,
                                    std::string_view flaw) const {
  const std::string start =
      fmt::format("{} {}-byte {}", flaw, access.bytes, access.writes ? "write" : "read");
  if (access.space == Space::Global) {
    return fmt::format("{} of global address {:#x}, {}", start, address, memory_.describe(address));
  }
  const std::string space = access.space == Space::Shared ? "the block's shared memory"
                            : access.space == Space::Local
                                ? "the thread's local memory"
                                : fmt::format("constant bank {}", access.bank);
  return fmt::format("{} at byte {} of {}, which has {} bytes", start,
                     static_cast<int32_t>(address), space, space_bytes(access.space, access.bank));
}

}  // namespace smx
