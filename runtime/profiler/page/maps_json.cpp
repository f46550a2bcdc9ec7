// The maps of banks and lanes, and the curves of occupancy.
#include <algorithm>

#include "runtime/profiler/page/page_data.h"
#include "sc_models/probe_counts.h"

namespace smx::profiler {
namespace {

constexpr size_t kMostLaneMaps = 12;  // For each of shared and global memory.
constexpr size_t kMostConflicts = 5;

// A row is what one pass can reach in a column: a bank's row, or a line of global memory.
Json lane_map_json(uint32_t index, const InstructionProfile& counts, const Settings& settings) {
  const AccessProbe& access = counts.worst->access;
  const bool is_shared = access.space == Space::Shared;
  const unsigned row_bytes = is_shared ? settings.shared_row_bytes : kLineBytes;
  const unsigned columns = std::min(kWarpSize, row_bytes / 4);
  const unsigned column_bytes = is_shared && counts.worst->wide_banks ? row_bytes / columns : 4;
  uint64_t base = is_shared ? 0 : UINT64_MAX;
  for (const unsigned lane : SetBits(access.lanes))
    base = std::min(base, access.addresses[lane] / row_bytes * row_bytes);
  Json lanes = Json::array();
  for (const unsigned lane : SetBits(access.lanes)) {
    const uint64_t offset = access.addresses[lane] - base;
    lanes.push_back({lane, offset, offset / column_bytes % columns, offset / row_bytes});
  }
  return {{"pc", index},        {"passes", counts.worst->passes}, {"bytes", access.bytes},
          {"columns", columns}, {"column_bytes", column_bytes},   {"lanes", std::move(lanes)}};
}

// Of the accesses with the most replays.
Json lane_maps_json(const KernelProfile& profile, Space space, const Settings& settings) {
  std::vector<uint32_t> accesses;
  for (uint32_t i = 0; i < profile.instructions.size(); ++i) {
    const auto& worst = profile.instructions[i].worst;
    if (worst && worst->access.space == space) accesses.push_back(i);
  }
  std::ranges::stable_sort(accesses, std::greater(), [&](uint32_t i) {
    const Traffic& traffic = profile.instructions[i].traffic;
    return std::pair(traffic.replays(), traffic.transactions);
  });
  accesses.resize(std::min(accesses.size(), kMostLaneMaps));
  Json out = Json::array();
  for (const uint32_t i : accesses)
    out.push_back(lane_map_json(i, profile.instructions[i], settings));
  return out;
}

// The points at which the number of warps changes, and the last.
Json curve_json(const Settings& settings, BlockNeeds needs, uint32_t step, uint32_t last,
                void (*change)(BlockNeeds&, uint32_t)) {
  std::vector<std::array<uint32_t, 2>> points;
  for (uint32_t value = step; value <= last; value += step) {
    change(needs, value);
    const Occupancy occupancy = occupancy_of(settings, needs);
    const uint32_t warps = occupancy.blocks * occupancy.block_warps;
    if (points.empty() || points.back()[1] != warps || value + step > last)
      points.push_back({value, warps});
  }
  return points;
}

}  // namespace

Json banks_json(const KernelProfile& profile, const Settings& settings) {
  std::vector<std::array<uint64_t, 3>> registers;  // Bank, reads, and those in conflict.
  for (unsigned reg = 0; reg < profile.image().registers; ++reg)
    registers.push_back({register_bank(reg), 0, 0});
  std::vector<uint32_t> conflicts;
  for (uint32_t i = 0; i < profile.instructions.size(); ++i) {
    const Counters& counters = profile.instructions[i].counters;
    if (counters.warp_instructions == 0) continue;
    for (const uint8_t reg : source_registers(profile.code(i)))
      registers.at(reg)[1] += counters.warp_instructions;
    for (const uint8_t reg : conflicting_registers(profile.code(i)))
      registers.at(reg)[2] += counters.warp_instructions;
    if (counters.register_bank_conflicts != 0) conflicts.push_back(i);
  }
  std::ranges::stable_sort(conflicts, std::greater(), [&](uint32_t i) {
    return profile.instructions[i].counters.register_bank_conflicts;
  });
  conflicts.resize(std::min(conflicts.size(), kMostConflicts));
  return {{"registers", registers},
          {"conflicts", conflicts},
          {"shared", lane_maps_json(profile, Space::Shared, settings)},
          {"global", lane_maps_json(profile, Space::Global, settings)}};
}

Json occupancy_json(const KernelStatistics& launch, const Settings& settings) {
  const Occupancy& now = launch.occupancy;
  const BlockNeeds needs{static_cast<uint32_t>(launch.block.count()), launch.registers,
                         launch.shared_bytes, now.shared_kb};
  return {{"blocks", now.blocks},
          {"block_warps", now.block_warps},
          {"limiter", limiter_key(now.limiter)},
          {"by_threads",
           curve_json(settings, needs, kWarpSize, max_block_threads(settings),
                      [](BlockNeeds& changed, uint32_t value) { changed.threads = value; })},
          {"by_registers",
           curve_json(settings, needs, 1, settings.max_thread_registers,
                      [](BlockNeeds& changed, uint32_t value) { changed.registers = value; })},
          {"by_shared",
           curve_json(settings, needs, settings.shared_unit_bytes, max_shared_bytes(settings),
                      [](BlockNeeds& changed, uint32_t value) { changed.shared_bytes = value; })}};
}

}  // namespace smx::profiler
