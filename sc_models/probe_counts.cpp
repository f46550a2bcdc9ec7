#include "sc_models/probe_counts.h"

#include <algorithm>
#include <utility>

namespace smx {

void count_memory_events(const MemoryEventCounts& memory_events, Counters& counters) {
  using enum MemoryEvent;
  for (const auto& [event, counter] : {std::pair{Shared, &Counters::shared_accesses},
                                       {SharedConflict, &Counters::shared_bank_conflicts},
                                       {L1Hit, &Counters::l1_hits},
                                       {L1Miss, &Counters::l1_misses},
                                       {WriteBack, &Counters::l1_write_backs},
                                       {ReadOnlyHit, &Counters::readonly_hits},
                                       {ReadOnlyMiss, &Counters::readonly_misses},
                                       {UncachedLoad, &Counters::uncached_loads},
                                       {Store, &Counters::global_stores},
                                       {LocalStore, &Counters::local_stores},
                                       {Atomic, &Counters::global_atomics}}) {
    counters.*counter += memory_events[static_cast<size_t>(event)];
  }
}

std::vector<uint8_t> source_registers(const Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  std::vector<uint8_t> sources;
  for (const auto& [first, width] : {std::pair{in.a, row.a_width()}, std::pair{in.b, row.b_width()},
                                     std::pair{in.c, row.c_width()}}) {
    if (first == kZeroRegister) continue;
    for (unsigned reg = first; reg < first + width; ++reg) {
      if (std::ranges::count(sources, reg) == 0) sources.push_back(reg);
    }
  }
  return sources;
}

std::vector<uint8_t> conflicting_registers(const Instruction& in) {
  std::vector<uint8_t> sources = source_registers(in);
  std::array<unsigned, kRegisterBanks> named{};
  for (const uint8_t reg : sources) ++named[register_bank(reg)];
  std::erase_if(sources, [&](uint8_t reg) { return named[register_bank(reg)] == 1; });
  return sources;
}

}  // namespace smx
