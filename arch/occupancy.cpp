#include "arch/occupancy.h"

#include <algorithm>
#include <array>
#include <limits>

#include "arch/lanes.h"

namespace smx {

std::string_view limiter_key(Limiter limiter) {
  constexpr std::array kKeys{"warps", "blocks", "registers", "shared_memory"};
  return kKeys.at(static_cast<size_t>(limiter));
}

Occupancy occupancy_of(const Settings& settings, const BlockNeeds& needs) {
  constexpr uint32_t kSplitStepKb = 16;
  Occupancy out;
  out.block_warps = round_up(std::max(needs.threads, 1U), kWarpSize) / kWarpSize;
  out.thread_registers = round_up(std::max(needs.registers, 1U), kRegisterGranule);
  out.block_shared_bytes =
      round_up(std::min<uint64_t>(needs.shared_bytes, kMaxSharedBytes + 1), kSharedGranule);
  out.shared_kb = needs.preferred_shared_kb != 0 ? needs.preferred_shared_kb : settings.shared_kb;
  while (out.shared_kb * 1024 < std::min(out.block_shared_bytes, kMaxSharedBytes)) {
    out.shared_kb += kSplitStepKb;
  }

  // A warp's registers all lie in its own scheduler's file.
  const uint32_t scheduler_registers = settings.registers / settings.schedulers / kWarpSize;
  const uint32_t register_warps = scheduler_registers / out.thread_registers * settings.schedulers;
  const std::array limits{
      settings.warps / out.block_warps, settings.blocks, register_warps / out.block_warps,
      out.block_shared_bytes == 0 ? std::numeric_limits<uint32_t>::max()
                                  : out.shared_kb * 1024 / out.block_shared_bytes};
  const auto* least = std::min_element(limits.begin(), limits.end());
  out.blocks = *least;
  out.limiter = static_cast<Limiter>(least - limits.begin());
  out.fraction = static_cast<double>(out.blocks * out.block_warps) / settings.warps;
  return out;
}

}  // namespace smx
