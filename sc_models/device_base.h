// What every model of a GPU does alike: memory, loading, the queue of grids, and the records.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <utility>

#include "sc_models/device.h"
#include "sc_models/grid.h"

namespace smx {

class DeviceBase : public Device {
 public:
  const Settings& settings() const final { return settings_; }
  DeviceMemory& memory() final { return memory_; }
  const Statistics& statistics() const final { return statistics_; }
  std::shared_ptr<const LoadedKernel> load(KernelImage image, uint64_t user_constants) final;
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
  KernelFault over_limit(const Grid& grid, std::string_view unit, uint64_t blocks_done) const;

 private:
  Settings settings_;
  RunOptions options_;
  DeviceMemory memory_;
  Statistics statistics_;
  std::deque<Grid> queue_;
  std::set<std::pair<uint32_t, Space>> warned_;
};

}  // namespace smx
