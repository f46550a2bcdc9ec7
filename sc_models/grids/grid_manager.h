// The Grid Management Unit, for every model. A grid from the host or from an SM is
//
//   launched    until its turn comes in its stream;
//   pending     until it is one of the grids.concurrent that may run;
//   active      while the block scheduler has it;
//   suspended   while all of its remaining blocks wait for children, and then pending again;
//   ended       once its blocks and their writes are done;
//   complete    once its children are too. Only then does its stream go on.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "sc_models/address_heap.h"
#include "sc_models/grids/block_scheduler.h"

namespace smx {

class GridManager {
 public:
  GridManager(const Settings& settings, DeviceMemory& memory, Agenda& agenda, Commands& commands,
              Statistics& statistics, std::vector<Observer*> observers);

  // The grid's command is yet to be released; it then becomes pending `gap` cycles after its turn.
  // The id and the times in `history` are filled in here. Throws LaunchError.
  ManagedGrid& make(Launch launch, uint64_t sms, GridHistory history, uint64_t gap);

  // Counts a command as the work of a block, or as a tail launch if there is no block.
  void adopt(ManagedGrid& parent, std::optional<uint64_t> block, const Ticket& command);
  uint64_t pending_children() const { return pending_children_; }

  // For the models. After end_block() has returned true, the model waits for the grid's writes,
  // fills in its counters and calls end().
  std::function<void()> on_change;  // next_block() may have another answer.
  std::optional<PlacedBlock> next_block();
  bool end_block(const PlacedBlock& block);
  void suspend_block(const PlacedBlock& block);
  void end(ManagedGrid& grid);

  const std::vector<ManagedGrid*>& active() const { return scheduler_.active(); }
  std::vector<ManagedGrid*> running();  // Those that have started and not ended.
  uint64_t unstarted() const { return unstarted_; }
  // Of the cycles that Counters::cycles counts, those that have not yet been recorded begin here.
  uint64_t busy_since() const { return running_ != 0 ? busy_since_ : kNever; }

  void record(ManagedGrid& grid, uint64_t end, bool finished);
  void drop_all();

 private:
  struct ByRank {
    bool operator()(const ManagedGrid* a, const ManagedGrid* b) const {
      return a->rank() < b->rank();
    }
  };

  void start(ManagedGrid& grid);
  void release(const PlacedBlock& block, bool suspended);
  void make_pending(ManagedGrid& grid);
  void activate_pending();
  void deactivate(ManagedGrid& grid);
  void deactivate_if_suspended(ManagedGrid& grid);
  void resume(ManagedGrid& grid, uint64_t block);
  void finish_child(ManagedGrid& parent, std::optional<uint64_t> block);
  void complete_if_done(ManagedGrid& grid);

  const Settings& settings_;
  DeviceMemory& memory_;
  Agenda& agenda_;
  Commands& commands_;
  Statistics& statistics_;
  std::vector<Observer*> observers_;
  BlockScheduler scheduler_;
  AddressHeap launch_banks_{kLaunchBankBase, kLaunchBanksBytes};

  std::map<uint64_t, ManagedGrid> grids_;  // By id, until they are complete.
  std::set<ManagedGrid*, ByRank> pending_;
  uint64_t launched_ = 0;
  uint64_t launched_blocks_ = 0;
  uint64_t turns_ = 0;
  uint64_t unstarted_ = 0;
  uint64_t pending_children_ = 0;
  uint64_t running_ = 0;
  uint64_t busy_since_ = 0;
};

}  // namespace smx
