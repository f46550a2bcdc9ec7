#include "sc_models/device_base.h"

#include <algorithm>
#include <limits>

#include "arch/execute.h"
#include "sc_models/loader.h"

namespace smx {

DeviceBase::DeviceBase(const Settings& settings, RunOptions options, bool timed)
    : settings_(settings), options_(std::move(options)), memory_(settings) {
  statistics_.timed = timed;
}

std::shared_ptr<const LoadedKernel> DeviceBase::load(KernelImage image, uint64_t user_constants) {
  return std::make_shared<LoadedKernel>(load_kernel(std::move(image), user_constants, memory_));
}

void DeviceBase::check(const Launch& launch) const { Grid(launch, settings_, memory_); }

void DeviceBase::launch(Launch launch) {
  queue_.emplace_back(std::move(launch), settings_, memory_);
}

void DeviceBase::synchronize() {
  if (queue_.empty()) return;
  const DefaultFloatMode float_mode;
  for (const Grid& grid : std::exchange(queue_, {})) {
    grid.write_launch_bank(settings_, statistics_.kernels.size() + 1, memory_);
    record(grid, run(grid), true);
  }
}

void DeviceBase::record(const Grid& grid, const Counters& counters, bool finished) {
  statistics_.add({.name = grid.image().name,
                   .grid = grid.launch.grid,
                   .block = grid.launch.block,
                   .registers = grid.image().registers,
                   .shared_bytes = grid.shared_bytes,
                   .local_bytes = grid.image().local_bytes,
                   .occupancy = grid.occupancy,
                   .counters = counters,
                   .finished = finished});
}

void DeviceBase::warn_of_stray_read(const Grid& grid, Space space, const std::string& message) {
  if (warned_.emplace(grid.entry_pc(), space).second && options_.warn) options_.warn(message);
}

void DeviceBase::report_progress(const Grid& grid, uint64_t blocks_done) const {
  if (options_.progress)
    options_.progress(grid.image().name, blocks_done, grid.launch.grid.count());
}

uint64_t DeviceBase::copy_cycles(uint64_t bytes) const {
  return settings_.copy_latency + bytes * settings_.clock_mhz / settings_.copy_mb_per_s;
}

uint64_t DeviceBase::allowance(uint64_t used) const {
  constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max() / 2;
  const uint64_t limit =
      options_.max_cycles == 0 ? kNoLimit : std::min(options_.max_cycles, kNoLimit);
  return limit - std::min(limit, used);
}

KernelFault DeviceBase::stop(const Grid& grid, const Counters& so_far,
                             std::vector<WarpPlace> places) {
  record(grid, so_far, false);
  const bool interrupted = is_interrupted();
  const std::string why =
      interrupted
          ? "interrupted"
          : fmt::format("still running at the limit of {} {} (--max-cycles)", options_.max_cycles,
                        statistics_.timed ? "cycles" : "warp instructions");
  return {interrupted ? KernelFault::Kind::Interrupted : KernelFault::Kind::CycleLimit,
          Error("kernel '{}' was {}, with {} of {} blocks done{}", grid.image().name, why,
                so_far.blocks, grid.launch.grid.count(), describe_places(grid, std::move(places)))};
}

}  // namespace smx
