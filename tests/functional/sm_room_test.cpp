// The places that blocks get in an SM, over random kernels on every preset.
#include "sc_models/grids/sm_room.h"

#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "sc_models/loader.h"
#include "toolchain/assembly/assembler.h"

namespace smx::test {
namespace {

bool ranges_meet(uint32_t a, uint32_t a_size, uint32_t b, uint32_t b_size) {
  return std::max(a, b) < std::min(a + a_size, b + b_size);
}

bool blocks_meet(const PlacedBlock& a, const PlacedBlock& b, unsigned schedulers) {
  const Grid& a_grid = a.grid->grid;
  const Grid& b_grid = b.grid->grid;
  for (unsigned i = 0; i < a.warps(); ++i) {
    for (unsigned j = 0; j < b.warps(); ++j) {
      if (a.warp_slots[i] == b.warp_slots[j]) return true;
      if (a.warp_slots[i] % schedulers == b.warp_slots[j] % schedulers &&
          ranges_meet(a.register_bases[i], a_grid.image().registers, b.register_bases[j],
                      b_grid.image().registers)) {
        return true;
      }
    }
  }
  return a.slot == b.slot ||
         ranges_meet(a.shared_base, a_grid.shared_bytes, b.shared_base, b_grid.shared_bytes) ||
         ranges_meet(a.local_offset, a.local_bytes(), b.local_offset, b.local_bytes());
}

std::deque<ManagedGrid> random_grids(const Settings& settings, std::mt19937& random) {
  DeviceMemory memory(settings);
  std::deque<ManagedGrid> grids;
  KernelImage image = assemble("EXIT", "t.s").kernel;
  while (grids.size() < 200) {
    Launch launch;
    launch.block.x = 1 + random() % (settings.max_block_threads >> random() % 4);
    image.registers = 1 + random() % (settings.max_thread_registers >> random() % 3);
    image.shared_bytes = random() % (max_shared_bytes(settings) >> random() % 8);
    image.local_bytes = 4 * (random() % 20);
    if (occupancy_of(settings, {launch.block.x, image.registers}).blocks == 0) continue;
    launch.kernel = std::make_shared<LoadedKernel>(load_kernel(image, 0, {}, memory));
    grids.emplace_back(Grid(launch, kAllSms, settings, memory));
  }
  return grids;
}

TEST(SmRoom, BlocksNeverOverlapAndAGridAloneReachesItsOccupancy) {
  for (const std::string& preset : preset_names()) {
    const Settings settings = load_settings(preset, {});
    std::mt19937 random(1);
    std::deque<ManagedGrid> grids = random_grids(settings, random);
    SmRoom room(settings);
    std::vector<PlacedBlock> resident;
    size_t most = 0;
    for (int step = 0; step < 3000; ++step) {
      if (PlacedBlock block{&grids[random() % grids.size()]}; room.take(block)) {
        for (const PlacedBlock& other : resident)
          ASSERT_FALSE(blocks_meet(block, other, settings.schedulers)) << preset << " " << step;
        resident.push_back(block);
        most = std::max(most, resident.size());
      } else {
        ASSERT_FALSE(resident.empty()) << preset << " " << step;
        std::swap(resident[random() % resident.size()], resident.back());
        room.give_back(resident.back());
        resident.pop_back();
      }
    }
    EXPECT_GT(most, 3) << preset;

    for (ManagedGrid& grid : grids) {
      for (const PlacedBlock& block : std::exchange(resident, {})) room.give_back(block);
      for (PlacedBlock block{&grid}; room.take(block);) resident.push_back(block);
      ASSERT_EQ(resident.size(), grid.grid.occupancy.blocks) << preset;
    }
  }
}

}  // namespace
}  // namespace smx::test
