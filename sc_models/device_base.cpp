#include "sc_models/device_base.h"

#include <algorithm>
#include <limits>

#include "arch/execute.h"
#include "sc_models/loader.h"

namespace smx {
namespace {

constexpr size_t kGridsShown = 8;

// Joins what `describe` says of the first few grids.
template <typename Describe>
std::string describe_grids(const std::vector<ManagedGrid*>& grids, const Describe& describe) {
  std::string text;
  for (size_t i = 0; i < std::min(grids.size(), kGridsShown); ++i)
    text += (i == 0 ? "" : "\n") + describe(*grids[i]);
  if (grids.size() > kGridsShown)
    text += fmt::format("\nand {} more grids", grids.size() - kGridsShown);
  return text;
}

// Those with blocks on an SM come first, since only they have places to show.
std::vector<ManagedGrid*> resident_first(std::vector<ManagedGrid*> grids) {
  std::stable_partition(grids.begin(), grids.end(),
                        [](const ManagedGrid* grid) { return grid->resident_blocks != 0; });
  return grids;
}

std::string describe_suspended(const ManagedGrid& grid) {
  const uint64_t blocks = grid.started_blocks - grid.counters.blocks - grid.resident_blocks;
  return blocks == 0 ? ""
                     : fmt::format("\n  {} blocks are suspended, waiting for children", blocks);
}

}  // namespace

DeviceBase::DeviceBase(const Settings& settings, RunOptions options, bool timed)
    : settings_(settings),
      options_(std::move(options)),
      memory_(settings),
      statistics_{.timed = timed},
      queues_(settings_, commands_, grids_, copies_, [this] {
        notice_host();
        return now();
      }) {}

std::shared_ptr<const LoadedKernel> DeviceBase::load(KernelImage image, uint64_t user_constants) {
  return std::make_shared<LoadedKernel>(
      load_kernel(std::move(image), user_constants, settings_, memory_));
}

void DeviceBase::run(Pace pace, const std::function<bool()>& enough) {
  const DefaultFloatMode float_mode;
  try {
    if (!enough())
      simulate({pace == Pace::UpToHost ? now() : kNever, enough, pace == Pace::HostWaits});
  } catch (...) {
    drop_all();
    host_time_ = std::max(now(), agenda_.now());
    throw;
  }
  if (pace == Pace::HostWaits) host_time_ = std::max(now(), agenda_.now());
}

void DeviceBase::drop_all() {
  drop_blocks();
  agenda_.clear();
  copies_.drop_all();
  grids_.drop_all();
  commands_.drop_all();
}

void DeviceBase::host_transfer(uint64_t address, uint64_t bytes, bool to_device) {
  const Ticket copy = queues_.copy(
      kDefaultStream,
      {to_device ? CopyDirection::ToDevice : CopyDirection::FromDevice, address, bytes});
  run(Pace::HostWaits, [&] { return copy->done(); });
}

void DeviceBase::warn_of_stray_read(const Grid& grid, Space space, const std::string& message) {
  if (warned_.emplace(grid.entry_pc(), space).second && options_.warn) options_.warn(message);
}

void DeviceBase::report_progress() const {
  if (!options_.progress || grids_.active().empty()) return;
  const ManagedGrid& first = *grids_.active().front();
  options_.progress(first.grid.image().name, first.counters.blocks, first.blocks());
}

uint64_t DeviceBase::allowance(uint64_t used) const {
  constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max() / 2;
  const uint64_t limit =
      options_.max_cycles == 0 ? kNoLimit : std::min(options_.max_cycles, kNoLimit);
  return limit - std::min(limit, used);
}

KernelFault DeviceBase::stop(uint64_t cycle) {
  const bool interrupted = is_interrupted();
  const std::string why =
      interrupted
          ? "interrupted"
          : fmt::format("still running at the limit of {} {} (--max-cycles)", options_.max_cycles,
                        statistics_.timed ? "cycles" : "warp instructions");
  const std::vector<ManagedGrid*> running = grids_.running();
  const std::string text = describe_grids(resident_first(running), [&](const ManagedGrid& grid) {
    return fmt::format("kernel '{}' was {}, with {} of {} blocks done{}{}", grid.grid.image().name,
                       why, grid.counters.blocks, grid.blocks(),
                       describe_places(grid.grid, places(grid)), describe_suspended(grid));
  });
  for (ManagedGrid* grid : running) {
    collect_counters(*grid);
    grids_.record(*grid, cycle, false);
  }
  return {interrupted ? KernelFault::Kind::Interrupted : KernelFault::Kind::CycleLimit,
          Error("{}", text)};
}

KernelFault DeviceBase::deadlock_of_all() {
  std::string text = describe_grids(resident_first(grids_.running()), [&](const ManagedGrid& grid) {
    return deadlock(grid.grid, places(grid), grid.blocks() - grid.started_blocks).what() +
           describe_suspended(grid);
  });
  if (const uint64_t unstarted = grids_.unstarted()) {
    text += fmt::format("\n  {} more {} waiting for a stream, a hardware queue or room on an SM",
                        unstarted, unstarted == 1 ? "grid is" : "grids are");
  }
  return {KernelFault::Kind::Deadlock, Error("{}", text)};
}

}  // namespace smx
