// Checks the addresses of a warp's memory access, for every model.
//
// A misaligned access, a stray write and a wild read are faults. A read that a real GPU would
// survive, near an allocation or past the block's shared memory, is a warning.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "sc_models/grid.h"
#include "sc_models/sm_interface.h"

namespace smx {

class AccessChecker {
 public:
  // How far from an allocation, or into the shared array, a stray read may be.
  static constexpr uint64_t kSurvivable = 64 * 1024;

  explicit AccessChecker(const DeviceMemory& memory) : memory_(memory) {}

  // Nothing may be freed while the grid runs.
  void start(const Grid& grid);

  // Throws KernelFault. Returns a warning for the grid's first stray read in each space, and else
  // nothing. `warp` is the warp's number in its block.
  std::string check(const AccessProbe& access, uint64_t block, unsigned warp) {
    return is_plain(access) ? std::string() : examine(access, block, warp);
  }

  // The size of a shared, local or constant space.
  uint32_t space_bytes(Space space, unsigned bank) const {
    if (space == Space::Shared) return grid_->shared_bytes;
    return space == Space::Local ? grid_->local_bytes : grid_->bank_bytes[bank];
  }

  // The allocation that holds a global address, or an empty range. `pc` only speeds the search.
  struct Range {
    uint64_t base = 0;
    uint64_t bytes = 0;
    bool holds(uint64_t address, uint64_t length) const {
      return address - base < bytes && address - base + length <= bytes;
    }
  };
  Range allocation_at(uint64_t address, uint32_t pc) {
    Range& recent = recent_[pc % recent_.size()];
    if (!recent.holds(address, 1)) recent = look_up(address);
    return recent;
  }

 private:
  Range look_up(uint64_t address) const;
  Range range_of(const AccessProbe& access, uint64_t address);
  bool is_plain(const AccessProbe& access);
  bool survives(const AccessProbe& access, uint64_t address) const;
  std::string examine(const AccessProbe& access, uint64_t block, unsigned warp);
  std::string describe(const AccessProbe& access, uint64_t address, std::string_view flaw) const;

  const DeviceMemory& memory_;
  const Grid* grid_ = nullptr;
  uint32_t warned_spaces_ = 0;
  std::array<Range, 64> recent_{};
};

}  // namespace smx
