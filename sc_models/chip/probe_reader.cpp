#include "sc_models/chip/probe_reader.h"

#include <numeric>
#include <utility>

#include "arch/service.h"
#include "arch/warp_paths.h"

namespace smx {
namespace {

// After so many passes of its loop, a warp has acted on what memory now holds.
constexpr uint64_t kFreshPasses = 8;

template <typename Counts>
uint64_t sum(const Counts& counts) {
  return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

}  // namespace

void ProbeReader::start(const ResidentGrid& resident) {
  grid_ = &resident.grid;
  notes_ = resident.notes.data();
  entry_pc_ = grid_->entry_pc();
  code_size_ = grid_->image().code.size();
  tally_ = {};
  last_pc_.fill(entry_pc_);
  checker_.start(*grid_);
  stray_reads_.clear();
}

bool ProbeReader::shows_work(const SmOutputs& out) {
  return out.memory_event != MemoryEvent::None ||
         std::any_of(out.issue.begin(), out.issue.end(), [](const IssueProbe& issue) {
           return issue.fetch != Lookup::None || issue.constant != Lookup::None;
         });
}

void ProbeReader::repeat(const SmOutputs& out, uint64_t cycles) {
  for (unsigned scheduler = 0; scheduler < schedulers_; ++scheduler) {
    tally_.slots[0][static_cast<unsigned>(out.issue[scheduler].stall)] += cycles;
  }
  tally_.cycles_with_warps[out.resident_warps] += cycles;
}

void ProbeReader::check(const AccessProbe& access, uint64_t cycle) {
  const unsigned warps = slots_.block_warps();
  std::string warning =
      checker_.check(access, slots_.block_in(access.warp / warps), access.warp % warps);
  if (!warning.empty()) stray_reads_.push_back({cycle, access.space, std::move(warning)});
}

void ProbeReader::look_at_issues(const SmOutputs& out) {
  const unsigned warps = slots_.block_warps();
  for (unsigned scheduler = 0; scheduler < schedulers_; ++scheduler) {
    const IssueProbe& issue = out.issue[scheduler];
    for (unsigned i = 0; i < issue.count; ++i) {
      const uint32_t pc = issue.pc + i;
      const uint64_t block = slots_.block_in(issue.warp / warps);
      const LaneMask lanes = issue.lanes[i];
      const unsigned thread = issue.warp % warps * kWarpSize + (lanes != 0 ? lowest_bit(lanes) : 0);
      if (pc - entry_pc_ >= code_size_) throw grid_->wild_jump(block, thread, pc);
      if (grid_->instruction_at(pc).opcode == Opcode::Trap && lanes != 0) {
        throw grid_->trap(block, thread, pc);
      }
      if (!grid_->only_waits_at(pc)) continue;
      ++tally_.waiting_instructions;
      if (grid_->instruction_at(pc).opcode != Opcode::Bra) continue;
      ++waits_[issue.warp].passes;
      waits_[issue.warp].most_lanes =
          std::max<unsigned>(waits_[issue.warp].most_lanes, std::popcount(lanes));
    }
  }
}

std::vector<WarpPlace> ProbeReader::places() const {
  std::vector<WarpPlace> places;
  for (const unsigned slot : SetBits(slots_.taken())) {
    std::vector<WarpPlace> all;
    const size_t before = places.size();
    for (unsigned warp = 0; warp < slots_.block_warps(); ++warp) {
      const uint32_t pc = last_pc_[slot * slots_.block_warps() + warp];
      all.push_back({slots_.block_in(slot), warp, pc});
      if (grid_->instruction_at(pc).opcode != Opcode::Exit) places.push_back(all.back());
    }
    // The probe does not tell whether an EXIT ended all of a warp's lanes.
    if (places.size() == before) places.insert(places.end(), all.begin(), all.end());
  }
  return places;
}

uint64_t ProbeReader::useful_instructions() const {
  return sum(tally_.slots[1]) + 2 * sum(tally_.slots[2]) - tally_.waiting_instructions;
}

ProbeReader::Polling ProbeReader::polling() const {
  Polling result = Polling::None;
  const unsigned warps = slots_.block_warps();
  for (unsigned warp = 0; warp < kMaxWarps; ++warp) {
    if (!has_bit(slots_.taken(), std::min(warp / warps, kMaxBlocks)) ||
        !grid_->only_waits_at(last_pc_[warp])) {
      continue;
    }
    // Each lane outside the widest path may be a path of its own, which is yet to get a turn.
    const unsigned other_paths =
        std::popcount(grid_->warp_lanes(warp % warps)) - waits_[warp].most_lanes;
    if (waits_[warp].passes < kFreshPasses + other_paths * (WarpPaths::kYieldPatience + 1))
      return Polling::Hopeful;
    result = Polling::InVain;
  }
  return result;
}

uint64_t ProbeReader::serve(uint64_t slot, uint64_t word) const {
  const uint64_t number = (slot - kServiceBase) / sizeof word;
  const unsigned warp = number / kWarpSize % kMaxWarps;
  const unsigned warps = slots_.block_warps();
  return grid_->serve(slots_.block_in(warp / warps % kMaxBlocks),
                      warp % warps * kWarpSize + number % kWarpSize, last_pc_[warp], slot, word);
}

void ProbeReader::add_to(Counters& counters) const {
  const uint64_t singles = sum(tally_.slots[1]);
  const uint64_t duals = sum(tally_.slots[2]);
  counters.issue_slots += schedulers_ * counters.cycles;
  counters.issued_slots += singles + duals;
  counters.dual_issues += duals;
  counters.warp_instructions += singles + 2 * duals;
  counters.thread_instructions += tally_.thread_instructions;
  counters.register_bank_conflicts += tally_.bank_conflicts;
  for (size_t reason = 0; reason < kStalls.size(); ++reason) {
    counters.stalls[reason] += tally_.slots[0][reason];
  }
  // The cycles read or repeated are those in which the SM had a block. In the rest it was idle.
  counters.stalls[static_cast<size_t>(Stall::Idle)] +=
      schedulers_ * (counters.cycles - sum(tally_.cycles_with_warps));
  for (unsigned warps = 1; warps <= kMaxWarps; ++warps) {
    counters.active_sm_cycles += tally_.cycles_with_warps[warps];
    counters.resident_warp_cycles += warps * tally_.cycles_with_warps[warps];
  }

  constexpr auto kHit = static_cast<size_t>(Lookup::Hit);
  constexpr auto kMiss = static_cast<size_t>(Lookup::Miss);
  counters.instruction_hits += sum(tally_.lookups[kHit]);
  counters.instruction_misses += sum(tally_.lookups[kMiss]);
  for (const auto& by_constant : tally_.lookups) {
    counters.constant_hits += by_constant[kHit];
    counters.constant_misses += by_constant[kMiss];
  }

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
    counters.*counter += tally_.memory_events[static_cast<size_t>(event)];
  }
}

}  // namespace smx
