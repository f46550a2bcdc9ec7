// Deals a grid's blocks to the SMs, one a cycle: round-robin until they are full, and then to
// whichever SM has just finished one. On both sockets a payload's address is a block's number.
#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>

#include "sc_models/chip/link.h"
#include "sc_models/grid.h"

namespace smx {

class BlockDistributor : public sc_core::sc_module {
 public:
  BlockDistributor(const sc_core::sc_module_name& name, const Settings& settings,
                   const CycleClock& clock);

  // Bind the SMs in order.
  tlm_utils::multi_passthrough_initiator_socket<BlockDistributor> to_sms{"to_sms"};
  tlm_utils::multi_passthrough_target_socket<BlockDistributor> from_sms{"from_sms"};

  void start(const Grid& grid);

  uint64_t blocks_done() const { return done_; }
  uint64_t blocks_waiting() const { return blocks_ - dispatched_; }
  bool finished() const { return done_ == blocks_; }
  uint64_t last_done_cycle() const { return last_done_cycle_; }

 private:
  void on_block_done(int sm, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void dispatch(int sm, uint64_t earliest);

  const Settings& settings_;
  const CycleClock& clock_;
  uint64_t blocks_ = 0;
  uint64_t dispatched_ = 0;
  uint64_t done_ = 0;
  uint64_t next_free_ = 0;
  uint64_t last_done_cycle_ = 0;
  tlm::tlm_generic_payload payload_;
};

}  // namespace smx
