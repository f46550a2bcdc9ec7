#include "runtime/profiler/sm_profiler.h"

#include <algorithm>
#include <bit>

#include "arch/vectorized.h"

namespace smx::profiler {

SmProfiler::SmProfiler(const Settings& settings, unsigned sm)
    : sm_(sm), schedulers_(settings.schedulers), latest_(settings.mrpb ? kMaxWarps : 1) {
  pass_shift_.fill(std::countr_zero(settings.strict_coalescing ? kLineBytes / 2 : kLineBytes));
  pass_shift_[static_cast<size_t>(Space::Shared)] = std::countr_zero(settings.shared_row_bytes);
  pass_shift_[static_cast<size_t>(Space::Constant)] = std::countr_zero(kConstantBankBytes);
  seats_.fill({nowhere_.data()});
}

void SmProfiler::start_warp(uint64_t cycle, unsigned slot, const WarpSeat& seat) {
  const Grid& grid = seat.grid->grid;
  const uint32_t size = grid.image().code.size();
  Tables& tables = kernels_[grid.launch.kernel.get()];
  tables.slots.resize(size + 2);
  tables.moments.resize(size + 2);
  tables.accesses.resize(size + 2);
  seats_[slot] = {tables.slots.data(),   grid.entry_pc(), size, &tables,
                  seat.grid->history.id, grid.wide_banks};
  for (PipelineLog* log : logs_) log->start_warp(cycle, slot, seat);
}

void SmProfiler::end_warps(uint64_t cycle, uint64_t slots) {
  for (PipelineLog* log : logs_) log->end_warps(cycle, slots);
}

inline SmProfiler::Accesses& SmProfiler::accesses_of(unsigned warp, uint32_t pc) {
  const Seat& seat = seats_[warp];
  std::unique_ptr<Accesses>& accesses = seat.tables->accesses[seat.index(pc)];
  if (!accesses) [[unlikely]]
    accesses = std::make_unique<Accesses>();
  return *accesses;
}

inline void SmProfiler::count_access(uint64_t cycle, const AccessProbe& access) {
  Traffic& traffic = accesses_of(access.warp, access.pc).traffic;
  const unsigned lanes = std::popcount(access.lanes);
  const unsigned moved = lanes * std::max<unsigned>(access.bytes, 4);
  ++traffic.accesses;
  traffic.lane_bytes += lanes * access.bytes;
  traffic.needed_transactions +=
      ((moved - 1) >> pass_shift_[static_cast<size_t>(access.space)]) + 1;
  WorstAccess& latest = latest_of(access.warp);
  latest.passes = 0;
  latest.moment.cycle = cycle;
  latest.access = access;
}

inline void SmProfiler::count_pass(const SmOutputs& out) {
  using enum MemoryEvent;
  const MemoryEvent event = out.memory_event;
  Accesses& accesses = accesses_of(out.memory_warp, out.memory_pc);
  ++accesses.events[static_cast<size_t>(event)];
  ++accesses.traffic.transactions;
  // Beside the passes that need no link, a request is a fetch.
  if (event != Shared && event != SharedConflict && event != Constant && out.request != nullptr)
    accesses.traffic.sectors += std::popcount(out.request->sectors);

  WorstAccess& latest = latest_of(out.memory_warp);
  if (latest.access.warp != out.memory_warp || latest.access.pc != out.memory_pc) return;
  if (++latest.passes <= accesses.worst.passes) return;
  const Seat& seat = seats_[out.memory_warp];
  accesses.worst = latest;
  accesses.worst.wide_banks = seat.wide_banks;
  accesses.worst.moment = {latest.moment.cycle, seat.launch, sm_, out.memory_warp};
}

void SmProfiler::note_moment(uint64_t cycle, const IssueProbe& issue) {
  const Seat& seat = seats_[issue.warp];
  for (unsigned i = 0; i < issue.count; ++i)
    seat.tables->moments[seat.index(issue.pc) + i] = {cycle, seat.launch, sm_, issue.warp};
}

// An instruction's moment moves on whenever its count doubles, and so leaves the start-up behind.
SMX_VECTORIZED void SmProfiler::count(uint64_t cycle, uint64_t cycles, const SmOutputs& out) {
  for (unsigned scheduler = 0; scheduler < schedulers_; ++scheduler) {
    const IssueProbe& issue = out.issue[scheduler];
    const Seat& seat = seats_[issue.warp % kMaxWarps];
    Slots* slots = seat.slots + seat.index(issue.pc);
    const unsigned issued = issue.count;
    const unsigned any = -static_cast<unsigned>(issued != 0);
    const unsigned what =
        ((PipelineLog::kSingle - 1 + issued) & any) | (static_cast<unsigned>(issue.stall) & ~any);
    const uint64_t times = slots->of[what] += cycles;
    slots[0].threads += std::popcount(issue.lanes[0] & any);
    slots[1].threads += std::popcount(issue.lanes[1] & -(issued / 2));
    if ((times & (times - 1)) == 0) [[unlikely]] {
      if (issued != 0) note_moment(cycle, issue);
    }
  }
  if (out.access != nullptr) count_access(cycle, *out.access);
  if (is_pass_of_access(out.memory_event)) count_pass(out);
  for (PipelineLog* log : logs_) log->observe(cycle, cycles, out);
}

void SmProfiler::observe(uint64_t cycle, uint64_t cycles, const SmOutputs& out) {
  count(cycle, cycles, out);
}

void SmProfiler::add_to(const LoadedKernel& kernel, std::vector<InstructionProfile>& instructions,
                        std::vector<uint64_t>& most_slots) const {
  const auto found = kernels_.find(&kernel);
  if (found == kernels_.end()) return;
  const Tables& tables = found->second;
  uint64_t as_second = 0;
  for (size_t entry = 0; entry < tables.slots.size(); ++entry) {
    const Slots& slots = tables.slots[entry];
    Counts counts;
    Counters& counters = counts.counters;
    std::copy_n(slots.of.begin(), kStalls.size(), counters.stalls.begin());
    counters.stalls[static_cast<size_t>(Stall::Idle)] = 0;
    counters.dual_issues = slots.of[PipelineLog::kDual];
    counters.issued_slots = slots.of[PipelineLog::kSingle] + counters.dual_issues;
    counters.warp_instructions =
        counters.issued_slots + std::exchange(as_second, counters.dual_issues);
    counters.thread_instructions = slots.threads;
    if (counts.slots() == 0 && counters.warp_instructions == 0) continue;

    const size_t index = std::min(entry, instructions.size() - 1);
    InstructionProfile& instruction = instructions[index];
    if (!conflicting_registers(kernel.instructions[index]).empty())
      counters.register_bank_conflicts = counters.warp_instructions;
    if (const auto& accesses = tables.accesses[entry]) {
      count_memory_events(accesses->events, counters);
      counts.traffic = accesses->traffic;
      if (accesses->worst.passes > (instruction.worst ? instruction.worst->passes : 0))
        instruction.worst = std::make_shared<WorstAccess>(accesses->worst);
    }
    // The probe gives a warp's next instruction, but these wait for its previous one.
    for (const Stall reason : {Stall::RegisterBank, Stall::Branch, Stall::Barrier, Stall::Drain}) {
      if (entry == 0 || entry > instructions.size()) break;
      const auto stall = static_cast<size_t>(reason);
      instructions[entry - 1].counters.stalls[stall] += std::exchange(counters.stalls[stall], 0);
    }
    instruction += counts;
    if (const uint64_t weight = counts.slots() + 1;
        tables.moments[entry].launch != 0 && weight > most_slots[index]) {
      most_slots[index] = weight;
      instruction.moment = tables.moments[entry];
    }
  }
}

}  // namespace smx::profiler
