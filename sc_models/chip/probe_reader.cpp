#include "sc_models/chip/probe_reader.h"

#include <utility>

#include "arch/warp_paths.h"

namespace smx {
namespace {

// After so many passes of its loop, a warp has acted on what memory now holds.
constexpr uint64_t kFreshPasses = 8;

}  // namespace

void ProbeReader::clear() {
  tenants_.clear();
  accessor_ = {};
  stray_reads_.clear();
}

void ProbeReader::add_tenant(Tenant& tenant) {
  settle_occupancy();
  tenants_.push_back(&tenant);
  if (tenants_.size() > 1) return;
  issuers_.fill(&tenant);
  accessor_ = {{&tenant}};
}

void ProbeReader::notice_departures() {
  const auto has_left = [](const Tenant* tenant) { return tenant->blocks == 0; };
  settle_occupancy();
  if (std::erase_if(tenants_, has_left) == 0) return;
  Tenant* const heir = tenants_.empty() ? nullptr : tenants_.front();
  std::ranges::replace_if(issuers_, has_left, heir);
  if (has_left(accessor_.seat.tenant)) accessor_ = {{heir}};
}

void ProbeReader::settle_occupancy() {
  for (Tenant* tenant : tenants_) {
    tenant->tally.active_cycles += residency_.active_cycles - settled_.active_cycles;
    tenant->tally.warp_cycles += residency_.warp_cycles - settled_.warp_cycles;
  }
  settled_ = residency_;
}

void ProbeReader::add_occupancy_to(Counters& counters) const {
  counters.active_sm_cycles += residency_.active_cycles;
  counters.resident_warp_cycles += residency_.warp_cycles;
}

ProbeReader::Activity ProbeReader::read_shared(const SmOutputs& out, uint64_t cycle) {
  return read<true>(out, cycle);
}

bool ProbeReader::shows_work(const SmOutputs& out) {
  return out.memory_event != MemoryEvent::None || out.request_buffered ||
         std::any_of(out.issue.begin(), out.issue.end(), [](const IssueProbe& issue) {
           return issue.fetch != Lookup::None || issue.constant != Lookup::None ||
                  takes_time(issue.stall);
         });
}

void ProbeReader::repeat(const SmOutputs& out, uint64_t cycles) {
  for (unsigned scheduler = 0; scheduler < schedulers_; ++scheduler) {
    issuers_[scheduler]->tally.slots[0][static_cast<unsigned>(out.issue[scheduler].stall)] +=
        cycles;
  }
  residency_.active_cycles += out.resident_warps != 0 ? cycles : 0;
  residency_.warp_cycles += out.resident_warps * cycles;
}

void ProbeReader::check(const AccessProbe& access, uint64_t cycle) {
  const BlockSlots::Seat& seat = slots_.seat(access.warp);
  accessor_ = {seat, access.warp, access.pc};
  seat.tenant->checker.notice_frees();
  std::string warning = seat.tenant->checker.check(access, seat.block, seat.number);
  if (!warning.empty())
    stray_reads_.push_back({cycle, &seat.tenant->grid, access.space, std::move(warning)});
}

void ProbeReader::look_at_issues(const SmOutputs& out) {
  for (unsigned scheduler = 0; scheduler < schedulers_; ++scheduler) {
    const IssueProbe& issue = out.issue[scheduler];
    for (unsigned i = 0; i < issue.count; ++i) {
      const auto& [tenant, block, slot, number] = slots_.seat(issue.warp);
      const Grid& grid = tenant->grid;
      const uint32_t pc = issue.pc + i;
      const LaneMask lanes = issue.lanes[i];
      const unsigned thread = number * kWarpSize + (lanes != 0 ? lowest_bit(lanes) : 0);
      if (pc - tenant->code.entry_pc >= tenant->code.size) throw grid.wild_jump(block, thread, pc);
      if (grid.instruction_at(pc).opcode == Opcode::Trap && lanes != 0) {
        throw grid.trap(block, thread, pc);
      }
      if (!grid.only_waits_at(pc)) continue;
      ++tenant->tally.waiting_instructions;
      if (grid.instruction_at(pc).opcode != Opcode::Bra) continue;
      ++waits_[issue.warp].passes;
      waits_[issue.warp].most_lanes =
          std::max<unsigned>(waits_[issue.warp].most_lanes, std::popcount(lanes));
    }
  }
}

std::vector<WarpPlace> ProbeReader::places(const Grid& grid) const {
  std::vector<WarpPlace> places;
  for (const unsigned slot : SetBits(slots_.taken())) {
    if (&slots_.tenant_in(slot).grid != &grid) continue;
    const PlacedBlock& block = slots_.block_in(slot);
    std::vector<WarpPlace> all;
    const size_t before = places.size();
    for (unsigned number = 0; number < block.warps(); ++number) {
      const unsigned warp = block.warp_slots[number];
      if ((slots_.launched_warps() >> warp & 1) == 0) continue;
      all.push_back({block.index, number, last_pc_[warp]});
      if (grid.instruction_at(last_pc_[warp]).opcode != Opcode::Exit) places.push_back(all.back());
    }
    // The probe does not tell whether an EXIT ended all of a warp's lanes.
    if (places.size() == before) places.insert(places.end(), all.begin(), all.end());
  }
  return places;
}

KernelFault ProbeReader::deadlock_fault() const {
  const Grid& grid = tenants_.front()->grid;
  return deadlock(grid, places(grid));
}

uint64_t ProbeReader::useful_instructions() const {
  uint64_t instructions = 0;
  for (const Tenant* tenant : tenants_) instructions += tenant->tally.useful_instructions();
  return instructions;
}

ProbeReader::Polling ProbeReader::polling() const {
  Polling result = Polling::None;
  for (const unsigned warp : SetBits(slots_.launched_warps())) {
    const BlockSlots::Seat& seat = slots_.seat(warp);
    const Grid& grid = seat.tenant->grid;
    if (!grid.only_waits_at(last_pc_[warp])) continue;
    // Each lane outside the widest path may be a path of its own, which is yet to get a turn.
    const unsigned other_paths =
        std::popcount(grid.warp_lanes(seat.number)) - waits_[warp].most_lanes;
    if (waits_[warp].passes < kFreshPasses + other_paths * (WarpPaths::kYieldPatience + 1))
      return Polling::Hopeful;
    result = Polling::InVain;
  }
  return result;
}

}  // namespace smx
