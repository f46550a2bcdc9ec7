// What every model of a GPU does alike: memory, loading, the front end, and the records.
#pragma once

#include <set>
#include <string>
#include <utility>

#include "sc_models/device.h"
#include "sc_models/grids/host_queues.h"
#include "sc_models/grids/thread_call.h"
#include "sc_models/stuck_warps.h"

namespace smx {

class DeviceBase : public Device {
 public:
  const Settings& settings() const final { return settings_; }
  DeviceMemory& memory() final { return memory_; }
  const Statistics& statistics() const final { return statistics_; }
  std::shared_ptr<const LoadedKernel> load(KernelImage image, uint64_t user_constants) final;
  HostQueues& queues() final { return queues_; }
  void launch(Launch launch) final { queues_.launch(std::move(launch)); }
  void limit_pending_children(uint64_t launches) final { nursery_.pending_limit = launches; }
  uint64_t now() const override { return host_time_; }
  void spend(uint64_t cycles) final { host_time_ = now() + cycles; }
  void run(Pace pace, const std::function<bool()>& enough) final;
  void host_transfer(uint64_t address, uint64_t bytes, bool to_device) final;

 protected:
  struct Goal {
    uint64_t cycle = kNever;  // The last of the front end's cycles to simulate.
    std::function<bool()> enough = [] { return false; };
    bool host_waits = false;
  };

  DeviceBase(const Settings& settings, RunOptions options, bool timed);

  // Returns at the goal, or when nothing more can happen.
  virtual void simulate(const Goal& goal) = 0;
  // Forgets every block, after a fault.
  virtual void drop_blocks() = 0;
  // Adds what the model has counted to the grid's counters. It is called once for a grid.
  virtual void collect_counters(ManagedGrid& grid) = 0;
  // Of the resident warps that have not ended.
  virtual std::vector<WarpPlace> places(const ManagedGrid& grid) const = 0;
  // The host is about to change the queues.
  virtual void notice_host() {}

  const RunOptions& options() const { return options_; }
  Agenda& agenda() { return agenda_; }
  GridManager& grids() { return grids_; }
  CopyEngines& copy_engines() { return copies_; }
  Nursery& nursery() { return nursery_; }
  Counters& total() { return statistics_.total; }

  // Passes on only the first for each kernel and space.
  void warn_of_stray_read(const Grid& grid, Space space, const std::string& message);
  void report_progress() const;
  // What is left of RunOptions::max_cycles, given what earlier grids used.
  uint64_t allowance(uint64_t used) const;
  bool is_interrupted() const { return options_.interrupted != nullptr && *options_.interrupted; }
  // Records what the running grids did up to that limit or an interruption, and says where their
  // warps are.
  KernelFault stop(uint64_t cycle);
  // The fault of running grids that all wait in vain.
  KernelFault deadlock_of_all();
  void drop_all();

 private:
  Settings settings_;
  RunOptions options_;
  DeviceMemory memory_;
  Statistics statistics_;
  Agenda agenda_;
  Commands commands_{agenda_};
  CopyEngines copies_{settings_, agenda_, commands_, statistics_};
  GridManager grids_{settings_, memory_, agenda_, commands_, statistics_, options_.observers};
  Nursery nursery_{settings_, commands_, grids_, copies_, statistics_.timed};
  HostQueues queues_;
  uint64_t host_time_ = 0;
  std::set<std::pair<uint32_t, Space>> warned_;
};

}  // namespace smx
