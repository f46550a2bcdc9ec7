// Carries each line's access to the L2 slice that owns it, with a fixed latency each way.
//
// Addresses go to the channels in units of 256 bytes, and to a channel's slices line by line. Both
// choices are scrambled by the higher bits.
#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>

#include "sc_models/chip/link.h"

namespace smx {

class Crossbar : public sc_core::sc_module {
 public:
  Crossbar(const sc_core::sc_module_name& name, const Settings& settings, const CycleClock& clock);

  tlm_utils::multi_passthrough_target_socket<Crossbar> from_clients{"from_clients"};
  // Bind the slices in order, channel by channel.
  tlm_utils::multi_passthrough_initiator_socket<Crossbar> to_slices{"to_slices"};

 private:
  void b_transport(int client, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(int client, tlm::tlm_generic_payload& payload);
  // Returns the slice, and changes the address to one within its channel.
  int route(tlm::tlm_generic_payload& payload) const;

  const Settings& settings_;
  sc_core::sc_time latency_;
};

}  // namespace smx
