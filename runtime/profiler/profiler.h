// Watches a run, and gives each kernel's profile at its end.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "runtime/profiler/sm_profiler.h"

namespace smx::profiler {

class Profiler final : public Observer {
 public:
  // Without `keeps_to_sm`, a launch's pipeline is that of the SM which gets its first block.
  Profiler(const Settings& settings, TraceWindow window, bool keeps_to_sm);

  SmObserver* sm(unsigned number) override { return &sms_[number]; }
  void start_block(const PlacedBlock& block, uint64_t cycle) override;
  void end_grid(const ManagedGrid& grid) override;

  bool saw_chosen_launch() const { return saw_chosen_launch_; }
  // The costliest first. They point into `statistics`.
  std::vector<KernelProfile> profiles(const Statistics& statistics) const;

 private:
  // A kernel is loaded again after cudaDeviceReset(), or when the stack's size changes.
  struct Kernel {
    std::vector<std::shared_ptr<const LoadedKernel>> loads;
    uint64_t launches = 0;
    uint64_t most_blocks = 0;
    std::shared_ptr<PipelineLog> pipeline;
    uint64_t pipeline_cycles = 0;
  };

  size_t number_of(const std::shared_ptr<const LoadedKernel>& loaded);
  void start_pipeline(const PlacedBlock& first_block, Kernel& kernel);
  KernelProfile profile_of(const Kernel& kernel) const;

  unsigned schedulers_;
  TraceWindow window_;
  bool keeps_to_sm_;
  bool saw_chosen_launch_ = false;
  std::deque<SmProfiler> sms_;
  std::vector<Kernel> kernels_;
  std::map<const LoadedKernel*, size_t> numbers_;
  std::vector<uint32_t> ended_;  // The kernel of each launch in Statistics::kernels.
  std::map<uint64_t, std::shared_ptr<PipelineLog>> recording_;  // By launch.
};

}  // namespace smx::profiler
