// What the probe's events and instructions add to the counters, for a grid or for one of its lines.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sc_models/sm_interface.h"
#include "sc_models/statistics.h"

namespace smx {

using MemoryEventCounts = std::array<uint64_t, static_cast<size_t>(MemoryEvent::WriteBack) + 1>;
void count_memory_events(const MemoryEventCounts& memory_events, Counters& counters);

// Whether it moves some lanes' data. The instruction's block is then still on the SM.
constexpr bool is_pass_of_access(MemoryEvent event) {
  using enum MemoryEvent;
  return event != None && event != Fill && event != NoLanes && event != Fence && event != WriteBack;
}

// Each of them once, without RZ.
std::vector<uint8_t> source_registers(const Instruction& in);
// Those that share their bank with another.
std::vector<uint8_t> conflicting_registers(const Instruction& in);

}  // namespace smx
