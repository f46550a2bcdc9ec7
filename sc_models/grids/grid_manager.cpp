#include "sc_models/grids/grid_manager.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sc_models/observer.h"

namespace smx {
namespace {

uint64_t launch_bank_bytes(const Grid& grid) {
  return round_up(grid.bank_bytes[kLaunchBank], DeviceMemory::kAlignment);
}

}  // namespace

// The functional model brings blocks in one at a time, so it has no batches.
GridManager::GridManager(const Settings& settings, DeviceMemory& memory, Agenda& agenda,
                         Commands& commands, Statistics& statistics,
                         std::vector<Observer*> observers)
    : settings_(settings),
      memory_(memory),
      agenda_(agenda),
      commands_(commands),
      statistics_(statistics),
      observers_(std::move(observers)),
      scheduler_(settings, statistics.timed ? settings.block_policy : BlockPolicy::Immediate) {}

ManagedGrid& GridManager::make(Launch launch, uint64_t sms, GridHistory history, uint64_t gap) {
  Grid checked(std::move(launch), sms, settings_, memory_);
  history.id = ++launched_;
  ManagedGrid& grid = grids_.try_emplace(grids_.end(), history.id, std::move(checked))->second;
  grid.history = history;
  grid.first_serial = std::exchange(launched_blocks_, launched_blocks_ + grid.blocks());
  ++unstarted_;
  if (history.parent != 0) ++pending_children_;
  grid.command = commands_.make();
  grid.command->work = [this, &grid, gap](const Ticket& /*self*/) {
    agenda_.at(agenda_.now() + gap, Agenda::Rank::Command, [this, &grid] {
      grid.turn = ++turns_;
      make_pending(grid);
    });
  };
  return grid;
}

void GridManager::make_pending(ManagedGrid& grid) {
  if (!std::exchange(grid.is_queued, true)) pending_.insert(&grid);
  activate_pending();
}

void GridManager::activate_pending() {
  while (!pending_.empty() && active().size() < settings_.concurrent_grids) {
    ManagedGrid& grid = *pending_.extract(pending_.begin()).value();
    scheduler_.add(grid);
    if (grid.has_started()) continue;
    const auto bank = launch_banks_.take(launch_bank_bytes(grid.grid));
    if (!bank) {
      throw KernelFault(KernelFault::Kind::Deadlock,
                        Error("kernel '{}' cannot start: the parameters of {} suspended grids fill "
                              "the {} MiB that the GPU has for them",
                              grid.grid.image().name, running_, kLaunchBanksBytes >> 20));
    }
    grid.grid.bank_base[kLaunchBank] = *bank;
    grid.grid.write_launch_bank(settings_, grid.history.id, memory_);
    if (grid.grid.launch.on_start) grid.grid.launch.on_start();
  }
  if (on_change) on_change();
}

void GridManager::deactivate(ManagedGrid& grid) {
  grid.is_queued = false;
  scheduler_.remove(grid);
  activate_pending();
}

std::optional<PlacedBlock> GridManager::next_block() {
  const auto block = scheduler_.next();
  if (!block) return block;
  if (block->index == 0 && !block->resumes) start(*block->grid);
  for (Observer* observer : observers_) observer->start_block(*block, agenda_.now());
  return block;
}

void GridManager::start(ManagedGrid& grid) {
  GridHistory& history = grid.history;
  history.start = agenda_.now();
  --unstarted_;
  if (history.parent != 0) --pending_children_;
  if (running_++ == 0) busy_since_ = history.start;
  statistics_.most_grids = std::max<uint64_t>(
      statistics_.most_grids, std::ranges::count_if(active(), &ManagedGrid::has_started));
  for (Observer* observer : observers_) observer->start_grid(grid);
}

void GridManager::release(const PlacedBlock& block, bool suspended) {
  for (Observer* observer : observers_) observer->end_block(block, agenda_.now(), suspended);
  scheduler_.release(block);
  if (on_change) on_change();
}

bool GridManager::end_block(const PlacedBlock& block) {
  ManagedGrid& grid = *block.grid;
  release(block, false);
  if (++grid.counters.blocks == grid.blocks()) return true;
  deactivate_if_suspended(grid);
  return false;
}

void GridManager::suspend_block(const PlacedBlock& block) {
  ManagedGrid& grid = *block.grid;
  release(block, true);
  ++grid.history.suspensions;
  const auto children = grid.offspring.blocks.find(block.index);
  if (children == grid.offspring.blocks.end()) return resume(grid, block.index);
  children->second.suspended = true;
  deactivate_if_suspended(grid);
}

void GridManager::deactivate_if_suspended(ManagedGrid& grid) {
  if (grid.resident_blocks == 0 && !grid.has_block_to_place()) deactivate(grid);
}

void GridManager::resume(ManagedGrid& grid, uint64_t block) {
  grid.resumable.push_back(block);
  make_pending(grid);
}

void GridManager::end(ManagedGrid& grid) {
  record(grid, agenda_.now(), true);
  grid.model.reset();
  launch_banks_.give_back(grid.grid.bank_base[kLaunchBank], launch_bank_bytes(grid.grid));
  deactivate(grid);
  complete_if_done(grid);
}

// Cycles in which several grids ran count once in the total.
void GridManager::record(ManagedGrid& grid, uint64_t end, bool finished) {
  const auto set_cycles = [this](Counters& counters, uint64_t cycles) {
    if (!statistics_.timed) return;
    counters.cycles = cycles;
    counters.issue_slots = cycles * settings_.sm_count * settings_.schedulers;
    const uint64_t charged =
        std::accumulate(counters.stalls.begin(), counters.stalls.end(), counters.issued_slots);
    counters.stalls[static_cast<size_t>(Stall::Idle)] += counters.issue_slots - charged;
  };
  grid.has_ended = true;
  grid.history.end = end;
  set_cycles(grid.counters, end - grid.history.start);
  const uint64_t busy = statistics_.total.cycles + (end - std::exchange(busy_since_, end));
  --running_;
  const Grid& shape = grid.grid;
  statistics_.add({.name = shape.image().name,
                   .grid = shape.launch.grid,
                   .block = shape.launch.block,
                   .registers = shape.image().registers,
                   .shared_bytes = shape.shared_bytes,
                   .local_bytes = shape.image().local_bytes,
                   .features = shape.image().features,
                   .occupancy = shape.occupancy,
                   .counters = grid.counters,
                   .finished = finished,
                   .history = grid.history});
  set_cycles(statistics_.total, busy);
  for (Observer* observer : observers_) observer->end_grid(grid);
}

void GridManager::adopt(ManagedGrid& parent, std::optional<uint64_t> block, const Ticket& command) {
  ++(block ? parent.offspring.blocks[*block].unfinished : parent.offspring.unfinished_tails);
  command->on_done = [this, &parent, block] { finish_child(parent, block); };
}

void GridManager::finish_child(ManagedGrid& parent, std::optional<uint64_t> block) {
  Offspring& offspring = parent.offspring;
  if (!block) {
    --offspring.unfinished_tails;
  } else if (--offspring.blocks[*block].unfinished == 0) {
    if (offspring.blocks.extract(*block).mapped().suspended) resume(parent, *block);
  }
  complete_if_done(parent);
}

// Through the agenda, so that a long chain of tail launches does not complete by recursion.
void GridManager::complete_if_done(ManagedGrid& grid) {
  Offspring& offspring = grid.offspring;
  if (!grid.has_ended || !offspring.blocks.empty()) return;
  if (const Ticket gate = std::exchange(offspring.tail_gate, nullptr)) commands_.release(gate, 0);
  if (offspring.unfinished_tails != 0) return;
  agenda_.at(0, Agenda::Rank::Command, [this, id = grid.history.id] {
    const auto complete = grids_.extract(id);
    const Launch& launch = complete.mapped().grid.launch;
    if (launch.on_complete) launch.on_complete();
    commands_.finish(complete.mapped().command);
  });
}

std::vector<ManagedGrid*> GridManager::running() {
  std::vector<ManagedGrid*> grids;
  for (auto& [id, grid] : grids_) {
    if (grid.has_started() && !grid.has_ended) grids.push_back(&grid);
  }
  return grids;
}

void GridManager::drop_all() {
  scheduler_.drop_all();
  pending_.clear();
  for (const auto& [id, grid] : std::exchange(grids_, {})) {
    if (grid.grid.launch.on_complete) grid.grid.launch.on_complete();
  }
  launch_banks_ = {kLaunchBankBase, kLaunchBanksBytes};
  unstarted_ = pending_children_ = running_ = 0;
}

}  // namespace smx
