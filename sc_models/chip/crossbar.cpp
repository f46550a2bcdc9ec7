#include "sc_models/chip/crossbar.h"

#include <bit>

namespace smx {

Crossbar::Crossbar(const sc_core::sc_module_name& name, const Settings& settings,
                   const CycleClock& clock)
    : sc_module(name), settings_(settings), latency_(clock.span(settings.link_latency)) {
  from_clients.register_b_transport(this, &Crossbar::b_transport);
  from_clients.register_transport_dbg(this, &Crossbar::transport_dbg);
}

void Crossbar::b_transport(int /*client*/, tlm::tlm_generic_payload& payload,
                           sc_core::sc_time& delay) {
  delay += latency_;
  to_slices[route(payload)]->b_transport(payload, delay);
  delay += latency_;
}

unsigned Crossbar::transport_dbg(int /*client*/, tlm::tlm_generic_payload& payload) {
  return to_slices[route(payload)]->transport_dbg(payload);
}

int Crossbar::route(tlm::tlm_generic_payload& payload) const {
  constexpr uint32_t kUnitLines = 2;
  const auto line = static_cast<uint32_t>(payload.get_address() / kLineBytes);
  const uint32_t unit = line / kUnitLines;
  const uint32_t round = unit / settings_.dram_channels;
  const uint32_t channel = (unit + scramble(round)) % settings_.dram_channels;
  const uint32_t channel_line = round * kUnitLines + line % kUnitLines;
  const uint32_t slices = settings_.channel_slices;
  const uint32_t slice =
      (channel_line + scramble(channel_line >> std::countr_zero(slices))) & (slices - 1);
  payload.set_address(uint64_t{channel_line} * kLineBytes);
  return static_cast<int>(channel * slices + slice);
}

}  // namespace smx
