// The GPU outside its SMs, in SystemC: block distributor, SM ports, crossbar, L2 and DRAM.
//
// Nothing that an SM sends can come back to any SM in less than a round trip over the crossbar. So
// the chip's one process runs each SM that far in one go, and then passes on what they all sent, in
// order of cycle and SM. The front end is one crossbar latency from the SMs, so its time and theirs
// may differ by that much either way. docs/chip.md tells more.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <systemc>
#include <tlm>

#include "sc_models/device_base.h"
#include "sc_models/sm_interface.h"

namespace smx {

struct ResidentGrid;

using RdmaSocket =
    tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;

// Ways to run faster that change no result. Tests turn them off to show that.
struct Shortcuts {
  bool sleep = true;      // Do not step an SM that is at rest.
  bool run_ahead = true;  // Step each SM for many cycles at a time.
};

class Chip : public sc_core::sc_module, public DeviceBase {
 public:
  // For a program that has no SystemC processes of its own. run() calls `run_kernel`, which should
  // call sc_start, and the chip pauses the simulation when it has gone far enough.
  Chip(const sc_core::sc_module_name& name, const Settings& settings, RunOptions options,
       const SmFactory& make_sm, std::function<void()> run_kernel, Shortcuts shortcuts = {});
  // For a SystemC platform. The chip keeps up with SystemC's time, which is also the host's. run()
  // and the calls that block wait, so they must come from an SC_THREAD.
  Chip(const sc_core::sc_module_name& name, const Settings& settings, RunOptions options,
       const SmFactory& make_sm);
  ~Chip() override;

  // GPUDirect RDMA: other devices read and write GPU memory here. It may be left unbound.
  RdmaSocket& rdma();

  uint64_t now() const override;

 private:
  struct Parts;

  void simulate(const Goal& goal) override;
  void drop_blocks() override;
  void collect_counters(ManagedGrid& grid) override;
  std::vector<WarpPlace> places(const ManagedGrid& grid) const override;
  void notice_host() override;

  bool is_embedded() const { return !run_kernel_; }
  void process();
  void catch_up();
  void wait_for(const Goal& goal);
  void wake_at(uint64_t cycle);

  uint64_t next_sm_event() const;
  uint64_t next_due(uint64_t sm_event);
  uint64_t cycle_limit();
  bool step(const Goal& goal);
  void run_window(uint64_t first, uint64_t end);
  void pass_on_requests(uint64_t end);
  void charge_memory_to(ResidentGrid* grid);
  void look_for_deadlock(uint64_t cycle, bool host_waits);
  void count_total_occupancy();

  std::function<void()> run_kernel_;
  unsigned window_;
  std::unique_ptr<Parts> parts_;
  sc_core::sc_event wake_;
  sc_core::sc_event stepped_;
  const Goal* goal_ = nullptr;
  std::exception_ptr failure_;
  ResidentGrid* charged_ = nullptr;  // With what L2 and DRAM have counted.
  uint64_t next_report_ = 0;
  uint64_t activity_ = 0;
  uint64_t last_activity_cycle_ = 0;
  unsigned waiting_hosts_ = 0;
};

}  // namespace smx
