#include "sc_models/chip/block_distributor.h"

#include <algorithm>

namespace smx {

BlockDistributor::BlockDistributor(const sc_core::sc_module_name& name, const Settings& settings,
                                   const CycleClock& clock)
    : sc_module(name), settings_(settings), clock_(clock) {
  from_sms.register_b_transport(this, &BlockDistributor::on_block_done);
  payload_.set_write();
}

void BlockDistributor::start(const Grid& grid) {
  blocks_ = grid.launch.grid.count();
  dispatched_ = done_ = next_free_ = 0;
  const uint64_t room = uint64_t{grid.occupancy.blocks} * settings_.sm_count;
  while (dispatched_ < std::min(blocks_, room)) {
    dispatch(static_cast<int>(dispatched_ % settings_.sm_count), clock_.now());
  }
}

void BlockDistributor::on_block_done(int sm, tlm::tlm_generic_payload& payload,
                                     sc_core::sc_time& delay) {
  ++done_;
  last_done_cycle_ = clock_.cycle_after(delay) + settings_.link_latency;
  if (dispatched_ < blocks_) dispatch(sm, last_done_cycle_);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void BlockDistributor::dispatch(int sm, uint64_t earliest) {
  const uint64_t cycle = std::max(next_free_, earliest);
  next_free_ = cycle + 1;
  payload_.set_address(dispatched_++);
  transport(to_sms[sm], payload_, clock_, cycle + settings_.link_latency);
}

}  // namespace smx
