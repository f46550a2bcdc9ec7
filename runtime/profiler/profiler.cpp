#include "runtime/profiler/profiler.h"

#include <algorithm>
#include <utility>

namespace smx::profiler {
namespace {

// These bound the time and the memory that pipelines take.
constexpr uint64_t kLaunchesLogged = 4;  // After these, only a launch with more blocks is.
constexpr size_t kKernelsLogged = 256;

// For each launch, the cycles in which another grid ran too.
std::vector<uint64_t> cycles_beside_others(const std::vector<KernelStatistics>& launches) {
  std::map<uint64_t, int> changes;
  for (const KernelStatistics& launch : launches) {
    ++changes[launch.history.start];
    --changes[launch.history.end];
  }
  std::map<uint64_t, uint64_t> crowded_before;
  uint64_t crowded = 0;
  uint64_t last = 0;
  int running = 0;
  for (const auto& [cycle, change] : changes) {
    if (running > 1) crowded += cycle - last;
    crowded_before.emplace_hint(crowded_before.end(), cycle, crowded);
    running += change;
    last = cycle;
  }
  std::vector<uint64_t> cycles;
  cycles.reserve(launches.size());
  for (const KernelStatistics& launch : launches)
    cycles.push_back(crowded_before[launch.history.end] - crowded_before[launch.history.start]);
  return cycles;
}

}  // namespace

Profiler::Profiler(const Settings& settings, TraceWindow window, bool keeps_to_sm)
    : schedulers_(settings.schedulers), window_(std::move(window)), keeps_to_sm_(keeps_to_sm) {
  for (unsigned sm = 0; sm < settings.sm_count; ++sm) sms_.emplace_back(settings, sm);
}

size_t Profiler::number_of(const std::shared_ptr<const LoadedKernel>& loaded) {
  const auto [entry, is_new] = numbers_.try_emplace(loaded.get());
  if (!is_new) return entry->second;
  const auto same = std::ranges::find_if(kernels_, [&](const Kernel& kernel) {
    const KernelImage& image = kernel.loads.front()->image;
    return image.name == loaded->image.name && image.origin == loaded->image.origin &&
           image.code == loaded->image.code;
  });
  entry->second = same - kernels_.begin();
  (same != kernels_.end() ? *same : kernels_.emplace_back()).loads.push_back(loaded);
  return entry->second;
}

void Profiler::start_block(const PlacedBlock& block, uint64_t /*cycle*/) {
  if (block.index != 0 || block.resumes) return;
  start_pipeline(block, kernels_[number_of(block.grid->grid.launch.kernel)]);
}

void Profiler::start_pipeline(const PlacedBlock& first_block, Kernel& kernel) {
  const ManagedGrid& grid = *first_block.grid;
  const bool is_first = kernel.launches++ == 0;
  const bool is_largest = grid.blocks() > kernel.most_blocks;
  kernel.most_blocks = std::max(kernel.most_blocks, grid.blocks());
  const bool is_chosen =
      grid.history.id == window_.launch || (is_first && grid.grid.image().name == window_.kernel);
  const bool is_worthy = kernel.launches <= kLaunchesLogged || is_largest || !kernel.pipeline;
  if (!is_chosen && (!is_worthy || kernels_.size() > kKernelsLogged)) return;

  const bool in_window = is_chosen || !window_.has_kernel();
  const unsigned sm = in_window && keeps_to_sm_ ? window_.sm : first_block.sm;
  auto log =
      std::make_shared<PipelineLog>(grid, sm, schedulers_, in_window ? window_ : TraceWindow{});
  sms_[sm].add_log(*log);
  if (is_chosen) {
    saw_chosen_launch_ = true;
    kernel.pipeline = log;
    kernel.pipeline_cycles = kNever;
  }
  recording_[grid.history.id] = std::move(log);
}

void Profiler::end_grid(const ManagedGrid& grid) {
  ended_.push_back(number_of(grid.grid.launch.kernel));
  const auto recorded = recording_.extract(grid.history.id);
  if (recorded.empty()) return;
  PipelineLog& log = *recorded.mapped();
  log.close(grid.history.end);
  sms_[log.sm()].remove_log(log);
  Kernel& kernel = kernels_[ended_.back()];
  if (log.stretches().empty() || grid.counters.cycles <= kernel.pipeline_cycles) return;
  kernel.pipeline = recorded.mapped();
  kernel.pipeline_cycles = grid.counters.cycles;
}

KernelProfile Profiler::profile_of(const Kernel& kernel) const {
  KernelProfile profile;
  profile.kernel = kernel.loads.front();
  profile.pipeline = kernel.pipeline;
  profile.instructions.resize(profile.image().code.size());
  std::vector<uint64_t> most_slots(profile.instructions.size());
  for (const auto& loaded : kernel.loads) {
    for (const SmProfiler& sm : sms_) sm.add_to(*loaded, profile.instructions, most_slots);
  }
  // Where some accesses are replayed, one of those is what there is to see.
  for (InstructionProfile& instruction : profile.instructions) {
    if (instruction.worst && instruction.traffic.replays() != 0)
      instruction.moment = instruction.worst->moment;
  }
  return profile;
}

std::vector<KernelProfile> Profiler::profiles(const Statistics& statistics) const {
  std::vector<KernelProfile> profiles;
  profiles.reserve(kernels_.size());
  for (const Kernel& kernel : kernels_) profiles.push_back(profile_of(kernel));
  const std::vector<uint64_t> beside_others = cycles_beside_others(statistics.kernels);
  for (size_t i = 0; i < statistics.kernels.size(); ++i) {
    const KernelStatistics& launch = statistics.kernels[i];
    KernelProfile& profile = profiles[ended_.at(i)];
    profile.launches.push_back(&launch);
    profile.counters += launch.counters;
    if (2 * beside_others[i] > launch.counters.cycles)
      profile.idle_beside_others += launch.counters.stalls[static_cast<size_t>(Stall::Idle)];
    if (profile.longest == nullptr || launch.counters.cycles > profile.longest->counters.cycles)
      profile.longest = &launch;
  }
  std::erase_if(profiles, [](const KernelProfile& profile) { return profile.launches.empty(); });
  std::ranges::stable_sort(profiles, std::greater(),
                           [](const KernelProfile& profile) { return profile.counters.cycles; });
  return profiles;
}

}  // namespace smx::profiler
