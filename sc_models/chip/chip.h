// The GPU outside its SMs, in SystemC: block distributor, SM ports, crossbar, L2 and DRAM.
//
// Nothing that an SM sends can come back to any SM in less than a round trip over the crossbar. So
// the chip's one process runs each SM that far in one go, and then passes on what they all sent, in
// order of cycle and SM. docs/chip.md tells more.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <systemc>

#include "sc_models/device_base.h"
#include "sc_models/sm_interface.h"

namespace smx {

// Ways to run faster that change no result. Tests turn them off to show that.
struct Shortcuts {
  bool sleep = true;      // Do not step an SM that is at rest.
  bool run_ahead = true;  // Step each SM for many cycles at a time.
};

class Chip : public sc_core::sc_module, public DeviceBase {
 public:
  // synchronize() calls `run_kernel`, which should call sc_start, until each grid has ended. The
  // chip pauses the simulation then.
  Chip(const sc_core::sc_module_name& name, const Settings& settings, RunOptions options,
       const SmFactory& make_sm, std::function<void()> run_kernel, Shortcuts shortcuts = {});
  ~Chip() override;

  void host_transfer(uint64_t address, uint64_t bytes, bool to_device) override;
  uint64_t now() const override { return time_; }

 private:
  struct Parts;
  struct Run;

  Counters run(const Grid& grid) override;

  void process();
  void start_grid();
  uint64_t run_window();
  void step_sms(uint64_t end);
  void pass_on_requests(uint64_t end);
  void look_for_deadlock(uint64_t cycle);
  std::vector<WarpPlace> places() const;
  const Counters& count_until(uint64_t end);
  void finish_grid();
  void wake_at(uint64_t cycle);

  std::function<void()> run_kernel_;
  unsigned window_;
  unsigned threads_;
  std::unique_ptr<Parts> parts_;
  sc_core::sc_event wake_;
  Run* run_ = nullptr;
  uint64_t time_ = 0;  // When the last grid or copy ended. SMs may come to rest a little later.
};

}  // namespace smx
