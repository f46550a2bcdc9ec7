// Turns an SM's probe into counters, warnings and faults, which are thus the same for every model.
//
// Where grids share the SM, an issue and a memory pass count for their own grid, and a stall for
// that of the warp it is blamed on. A fetch counts for the grid of its scheduler's slot.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>
#include <vector>

#include "sc_models/chip/block_slots.h"
#include "sc_models/stuck_warps.h"

namespace smx {

struct StrayRead {
  uint64_t cycle;
  const Grid* grid;
  Space space;
  std::string message;
};

// The memory instruction that the SM is working on.
struct Accessor {
  BlockSlots::Seat seat;
  uint8_t warp = 0;
  uint32_t pc = 0;
};

class ProbeReader {
 public:
  ProbeReader(const Settings& settings, const BlockSlots& slots)
      : schedulers_(settings.schedulers), slots_(slots) {}

  void clear();
  void add_tenant(Tenant& tenant);
  void start_warp(const WarpLaunch& launch) { last_pc_[launch.warp] = launch.pc; }
  void notice_departures();

  // What a cycle showed: only stalls; stalls that time alone may end; or anything at work.
  enum class Activity : uint8_t { None, Waiting, Work };

  // Counts a cycle. Throws KernelFault.
  [[gnu::always_inline]] Activity read(const SmOutputs& out, uint64_t cycle) {
    return tenants_.size() == 1 ? read<false>(out, cycle) : read_shared(out, cycle);
  }
  static bool shows_work(const SmOutputs& out);
  // Counts cycles in which a resting SM would have shown `out` again.
  void repeat(const SmOutputs& out, uint64_t cycles);
  // Brings the tenants' occupancy up to date, which is that of the whole SM while they were on it.
  void settle_occupancy();
  void add_occupancy_to(Counters& counters) const;

  const Accessor& accessor() const { return accessor_; }
  std::vector<StrayRead>& stray_reads() { return stray_reads_; }

  // Of the grid's resident warps that have not ended.
  std::vector<WarpPlace> places(const Grid& grid) const;
  KernelFault deadlock_fault() const;
  uint64_t useful_instructions() const;  // Of the present tenants.
  // Whether warps are in loops that only wait, and all have tried every path since restart_waits().
  enum class Polling : uint8_t { None, InVain, Hopeful };
  Polling polling() const;
  void restart_waits() { waits_.fill({}); }

 private:
  static constexpr unsigned kTimedStalls = [] {
    unsigned stalls = 0;
    for (unsigned i = 0; i < kStalls.size(); ++i) stalls |= takes_time(Stall(i)) ? bit(i) : 0;
    return stalls;
  }();

  struct Waits {
    uint64_t passes = 0;
    unsigned most_lanes = 0;
  };
  struct Residency {
    uint64_t active_cycles = 0;
    uint64_t warp_cycles = 0;
  };

  template <bool kShared>
  [[gnu::always_inline]] Activity read(const SmOutputs& out, uint64_t cycle);
  Activity read_shared(const SmOutputs& out, uint64_t cycle);
  void look_at_issues(const SmOutputs& out);
  void check(const AccessProbe& access, uint64_t cycle);

  unsigned schedulers_;
  const BlockSlots& slots_;
  std::vector<Tenant*> tenants_;                   // Those with a block here.
  std::array<Tenant*, kMaxSchedulers> issuers_{};  // The last of each scheduler.
  Accessor accessor_;
  Residency residency_;
  Residency settled_;
  std::array<uint32_t, kMaxWarps> last_pc_{};
  std::array<Waits, kMaxWarps> waits_{};
  std::vector<StrayRead> stray_reads_;
};

template <bool kShared>
inline ProbeReader::Activity ProbeReader::read(const SmOutputs& out, uint64_t cycle) {
  static constexpr std::array<uint64_t, 3> kIssuedLanes{0, kAllLanes, ~uint64_t{0}};
  unsigned work = static_cast<unsigned>(out.memory_event) | (out.request_buffered ? 1 : 0);
  unsigned issuing = 0;
  unsigned stalls = 0;
  const auto tenant_of = [&, only = issuers_[0]](unsigned scheduler) {
    return kShared ? issuers_[scheduler] : only;
  };
  for (unsigned scheduler = 0; scheduler < schedulers_; ++scheduler) {
    const IssueProbe& issue = out.issue[scheduler];
    const size_t count = issue.count;
    const auto stall = static_cast<size_t>(issue.stall);
    const auto fetch = static_cast<size_t>(issue.fetch);
    const auto constant = static_cast<size_t>(issue.constant);
    if constexpr (kShared) {
      if (count != 0 || issue.stall != Stall::Idle)
        issuers_[scheduler] = slots_.seat(issue.warp).tenant;
    }
    Tally& tally = tenant_of(scheduler)->tally;
    ++tally.slots[count][stall];
    ++tally.lookups[fetch][constant];
    work |= fetch | constant;
    stalls |= bit(stall);
    issuing |= (count + 1) / 2 << scheduler;
  }
  work |= issuing;

  unsigned all_notes = 0;
  for (const unsigned scheduler : SetBits(issuing)) {
    const IssueProbe& issue = out.issue[scheduler];
    Tenant& tenant = *tenant_of(scheduler);
    const CodeNotes& code = tenant.code;
    const unsigned notes = code.notes[std::min(issue.pc - code.entry_pc, code.size)][issue.count];
    all_notes |= notes;
    tenant.tally.bank_conflicts += notes % kNeedsLook;
    tenant.tally.thread_instructions +=
        std::popcount(std::bit_cast<uint64_t>(issue.lanes) & kIssuedLanes[issue.count]);
    last_pc_[issue.warp] = issue.pc + issue.count - 1;
  }
  residency_.active_cycles += out.resident_warps != 0 ? 1 : 0;
  residency_.warp_cycles += out.resident_warps;
  if (out.access != nullptr) check(*out.access, cycle);
  if constexpr (kShared) {
    if (is_pass_of_access(out.memory_event))
      accessor_ = {slots_.seat(out.memory_warp), out.memory_warp, out.memory_pc};
  }
  ++accessor_.seat.tenant->tally.memory_events[static_cast<unsigned>(out.memory_event)];
  if (all_notes >= kNeedsLook) [[unlikely]]
    look_at_issues(out);
  return work != 0                      ? Activity::Work
         : (stalls & kTimedStalls) != 0 ? Activity::Waiting
                                        : Activity::None;
}

}  // namespace smx
