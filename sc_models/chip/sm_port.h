// Connects one SM to the chip, and steps it.
//
// run_until() touches nothing outside this port and its SM, so ports may run on different threads.
// What the SM sent waits here until the chip passes it on, in an order that does not depend on
// that.
#pragma once

#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <exception>
#include <memory>
#include <vector>

#include "sc_models/chip/block_slots.h"
#include "sc_models/chip/probe_reader.h"
#include "sc_models/chip/sm_link.h"
#include "sc_models/grids/thread_call.h"
#include "sc_models/observer.h"

namespace smx {

class SmPort : public sc_core::sc_module {
 public:
  // Without `sleeps`, an SM that has a block is stepped even while it rests.
  SmPort(const sc_core::sc_module_name& name, const Settings& settings, const CycleClock& clock,
         const DeviceMemory& memory, Agenda& agenda, Nursery& nursery, SmModel& sm, bool sleeps);
  ~SmPort() override;

  tlm_utils::passthrough_target_socket<SmPort> from_distributor{"from_distributor"};
  tlm_utils::simple_initiator_socket<SmPort> to_distributor{"to_distributor"};
  tlm_utils::simple_initiator_socket<SmPort> to_crossbar{"to_crossbar"};

  void add_observer(SmObserver& observer) { observers_.push_back(&observer); }

  // Drops all work in the port and in the SM.
  void abort();

  // Runs the cycles before `end`, or up to a fault.
  void run_until(uint64_t end) noexcept;
  // The first cycle in which anything can happen here, or kNever.
  uint64_t next_event() const;

  uint64_t next_departure() const { return link_.next_departure(); }
  // The grid that the next request counts for. An SM without blocks may still finish a fetch.
  ResidentGrid* next_sender() const;
  void pass_on_request();
  std::vector<BlockMessage>& news() { return slots_.news(); }
  void pass_on(BlockMessage news);

  ProbeReader& probe() { return probe_; }
  uint64_t steps() const { return steps_; }  // Cycles that were not skipped.
  uint64_t fault_cycle() const { return fault_cycle_; }
  std::exception_ptr fault() const { return fault_; }
  uint64_t last_service_reply() const { return last_service_reply_; }

 private:
  void on_block(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  [[gnu::always_inline]] inline uint64_t next_input() const;
  [[gnu::always_inline]] inline void step();
  void run_cycles(uint64_t end) noexcept;
  void call_services(const MemoryRequest& request, const Accessor& caller, MemoryReply* reply);
  void answer(const MemoryRequest& request, MemoryReply* reply, uint64_t cycle);
  void start_warp(const WarpLaunch& launch);
  void observe_blocks(const SmOutputs& out);
  bool awaits_chip() const { return !link_.idle() || slots_.is_switching(); }
  void repeat_until(uint64_t end);
  bool doze(uint64_t end);
  bool sleep(uint64_t end);

  const CycleClock& clock_;
  const DeviceMemory& memory_;
  Agenda& agenda_;
  Nursery& nursery_;
  SmModel& sm_;
  bool sleeps_;
  unsigned settle_cycles_;
  unsigned link_latency_;
  std::vector<SmObserver*> observers_;

  uint64_t cycle_ = 0;       // The next to run.
  uint64_t rest_cycle_ = 0;  // From here on, the SM changes only when it gets an input.
  uint64_t next_input_ = kNever;
  uint64_t unchanged_before_ = 0;  // As the model last said.
  bool is_waiting_ = false;        // The last step showed a stall that time alone may end.
  uint64_t steps_ = 0;
  const SmOutputs* outputs_ = nullptr;  // Of the last step.
  uint8_t resident_warps_ = 0;
  uint64_t last_write_acknowledged_ = 0;
  uint64_t fault_cycle_ = kNever;
  std::exception_ptr fault_;

  // The sender of each request in the link, which keeps them in order.
  std::array<Accessor, kRequestCredits> senders_{};
  unsigned sent_ = 0;
  unsigned passed_on_ = 0;
  std::array<uint64_t, kMaxWarps> service_replies_{};  // When each warp's latest is ready.
  uint64_t last_service_reply_ = 0;

  BlockSlots slots_;
  ProbeReader probe_;
  SmLink link_;
  LineAccess line_access_;
  tlm::tlm_generic_payload line_payload_;
  tlm::tlm_generic_payload block_payload_;
};

}  // namespace smx
