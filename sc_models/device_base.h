// What every model of a GPU does alike: memory, loading, the queue of grids, and the records.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <utility>

#include "sc_models/device.h"
#include "sc_models/grid.h"
#include "sc_models/stuck_warps.h"

namespace smx {

class DeviceBase : public Device {
 public:
  const Settings& settings() const final { return settings_; }
  DeviceMemory& memory() final { return memory_; }
  const Statistics& statistics() const final { return statistics_; }
  std::shared_ptr<const LoadedKernel> load(KernelImage image, uint64_t user_constants) final;
  void check(const Launch& launch) const final;
  void launch(Launch launch) final;
  void synchronize() final;

 protected:
  DeviceBase(const Settings& settings, RunOptions options, bool timed);

  // Runs a grid, whose launch bank is written, to its end. If it throws, the model must be left
  // ready for another.
  virtual Counters run(const Grid& grid) = 0;

  const RunOptions& options() const { return options_; }
  // Passes on only the first for each kernel and space.
  void warn_of_stray_read(const Grid& grid, Space space, const std::string& message);
  void report_progress(const Grid& grid, uint64_t blocks_done) const;
  uint64_t copy_cycles(uint64_t bytes) const;  // Between the host and the GPU.
  // What is left of RunOptions::max_cycles, given what earlier grids used.
  uint64_t allowance(uint64_t used) const;
  bool is_interrupted() const { return options_.interrupted != nullptr && *options_.interrupted; }
  // Records what a grid did up to that limit or an interruption, and says where its warps are.
  KernelFault stop(const Grid& grid, const Counters& so_far, std::vector<WarpPlace> places);

 private:
  void record(const Grid& grid, const Counters& counters, bool finished);

  Settings settings_;
  RunOptions options_;
  DeviceMemory memory_;
  Statistics statistics_;
  std::deque<Grid> queue_;
  std::set<std::pair<uint32_t, Space>> warned_;
};

}  // namespace smx
