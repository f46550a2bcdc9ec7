#include "sc_models/chip/resident_grid.h"

#include <numeric>

namespace smx {
namespace {

template <typename Counts>
uint64_t sum(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

}  // namespace

std::vector<IssueNotes> note_issues(const LoadedKernel& kernel) {
  std::vector<IssueNotes> notes(kernel.instructions.size() + 1, {0, kNeedsLook, kNeedsLook});
  for (size_t index = kernel.instructions.size(); index-- > 0;) {
    const Instruction& in = kernel.instructions[index];
    const bool needs_look = in.opcode == Opcode::Trap || kernel.only_waits[index];
    const uint8_t own = (needs_look ? kNeedsLook : 0) + (conflicting_registers(in).empty() ? 0 : 1);
    const uint8_t next = notes[index + 1][1];
    notes[index] = {0, own, static_cast<uint8_t>((own + next) | ((own | next) & kNeedsLook))};
  }
  return notes;
}

uint64_t Tally::useful_instructions() const {
  return sum(slots[1]) + 2 * sum(slots[2]) - waiting_instructions;
}

void Tally::add_to(Counters& counters) const {
  const uint64_t singles = sum(slots[1]);
  const uint64_t duals = sum(slots[2]);
  counters.issued_slots += singles + duals;
  counters.dual_issues += duals;
  counters.warp_instructions += singles + 2 * duals;
  counters.thread_instructions += thread_instructions;
  counters.register_bank_conflicts += bank_conflicts;
  for (size_t reason = 0; reason < kStalls.size(); ++reason)
    counters.stalls[reason] += slots[0][reason];
  counters.active_sm_cycles += active_cycles;
  counters.resident_warp_cycles += warp_cycles;

  constexpr auto kHit = static_cast<size_t>(Lookup::Hit);
  constexpr auto kMiss = static_cast<size_t>(Lookup::Miss);
  counters.instruction_hits += sum(lookups[kHit]);
  counters.instruction_misses += sum(lookups[kMiss]);
  for (const auto& by_constant : lookups) {
    counters.constant_hits += by_constant[kHit];
    counters.constant_misses += by_constant[kMiss];
  }
  count_memory_events(memory_events, counters);
}

Tenant::Tenant(ResidentGrid& owner, const DeviceMemory& memory)
    : resident(owner),
      grid(owner.managed.grid),
      code{owner.notes.data(), grid.entry_pc(), static_cast<uint32_t>(grid.image().code.size())},
      checker(memory) {
  checker.start(grid);
}

}  // namespace smx
