#include "sc_models/access_checker.h"

#include "arch/service.h"
#include "arch/vectorized.h"
#include "sc_models/polling_loops.h"

namespace smx {
namespace {

// Whether every active address is from `first` to `last`, and a multiple of `bytes`. An address
// outside makes one of the two differences negative.
SMX_VECTORIZED bool all_within(const LaneAddresses& addresses, LaneMask lanes, uint64_t first,
                               uint64_t last, uint64_t bytes) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const auto all_fit = [&](auto is_active) {
    uint64_t differences = 0;
    uint64_t bits = 0;
    for (uint64_t lane = 0; lane < kWarpSize; ++lane) {
      differences |= ((addresses[lane] - first) | (last - addresses[lane])) & is_active(lane);
      bits |= addresses[lane] & is_active(lane);
    }
    return ((differences & kSign) | (bits & (bytes - 1))) == 0;
  };
  if (lanes == kAllLanes) return all_fit([](uint64_t) { return ~uint64_t{0}; });
  return all_fit([&](uint64_t lane) { return ones_for(lanes, lane); });
}

}  // namespace

void AccessChecker::start(const Grid& grid) {
  grid_ = &grid;
  warned_spaces_ = 0;
  recent_.fill({});
  last_block_ = grid.launch.grid.count() - 1;
  for (WatchedBlock& block : watched_) {
    block.unset = (grid.shared_bytes + 3) / 4;
    block.written.assign(block.unset, false);
  }
  if (last_block_ == 0) watched_[1].unset = 0;
}

void AccessChecker::forget_allocations() {
  frees_ = memory_.frees();
  recent_.fill({});
}

std::string AccessChecker::watch_shared(const AccessProbe& access, uint64_t block, unsigned warp) {
  WatchedBlock& watched = watched_[block == 0 ? 0 : 1];
  for (const unsigned lane : SetBits(access.lanes)) {
    const uint64_t address = access.addresses[lane];
    if (address + access.bytes > grid_->shared_bytes) continue;
    bool any_written = false;  // A wide read may take in padding.
    for (uint64_t word = address / 4; word <= (address + access.bytes - 1) / 4; ++word) {
      any_written |= watched.written[word];
      if (!access.writes || watched.written[word]) continue;
      watched.written[word] = true;
      --watched.unset;
    }
    if (access.writes || any_written) continue;
    watched.unset = 0;
    return grid_->describe(
        block, warp * kWarpSize + lane, access.pc,
        fmt::format("{}-byte read at byte {} of the block's shared memory, which "
                    "no thread has written yet; the value read is undefined",
                    access.bytes, address));
  }
  return {};
}

// An atomic on one or two bytes works on the whole word, which may stick out of their array.
unsigned AccessChecker::bytes_that_count(const AccessProbe& access) const {
  const Opcode opcode = grid_->instruction_at(access.pc).opcode;
  const bool may_be_narrow =
      opcode == Opcode::Cas || opcode == Opcode::LdsLock || opcode == Opcode::StsUnlock;
  return may_be_narrow ? 1 : access.bytes;
}

bool AccessChecker::is_service_call(const AccessProbe& access, uint64_t address) const {
  return is_service_address(address) && grid_->launch.serve &&
         grid_->instruction_at(access.pc).opcode == Opcode::Atom64;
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
  if (memory_.is_host_window(range.base) && reads_afresh(grid_->instruction_at(access.pc)))
    memory_.count_host_poll();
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
    if (range_of(access, address).holds(address, bytes_that_count(access))) continue;
    if (is_service_call(access, address)) continue;
    if (!survives(access, address)) {
      throw KernelFault(KernelFault::Kind::IllegalAddress, Error("{}", message("out-of-range")));
    }
    const auto space = static_cast<unsigned>(access.space);
    if (has_bit(warned_spaces_, space)) continue;
    warned_spaces_ |= bit(space);
    warning = message("out-of-range") + "; the value read is undefined";
  }
  if (warning.empty() && access.space == Space::Shared && watches_shared(block))
    return watch_shared(access, block, warp);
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
