// Turns an SM's probe into counters, warnings and faults, which are thus the same for every model.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <vector>

#include "sc_models/access_checker.h"
#include "sc_models/chip/block_slots.h"
#include "sc_models/statistics.h"
#include "sc_models/stuck_warps.h"

namespace smx {

struct StrayRead {
  uint64_t cycle;
  Space space;
  std::string message;
};

class ProbeReader {
 public:
  ProbeReader(const Settings& settings, const DeviceMemory& memory, const BlockSlots& slots)
      : schedulers_(settings.schedulers), slots_(slots), checker_(memory) {}

  void start(const ResidentGrid& resident);

  void start_warp(unsigned warp) { last_pc_[warp] = entry_pc_; }

  // Counts a cycle, and returns whether it showed anything at work. Throws KernelFault.
  [[gnu::always_inline]] bool read(const SmOutputs& out, uint64_t cycle);
  static bool shows_work(const SmOutputs& out);
  // Counts cycles in which a resting SM would have shown `out` again.
  void repeat(const SmOutputs& out, uint64_t cycles);
  // Adds what was counted in a grid that took `counters.cycles`.
  void add_to(Counters& counters) const;

  std::vector<StrayRead>& stray_reads() { return stray_reads_; }
  void notice_frees() { checker_.notice_frees(); }

  // Of the resident warps that have not ended.
  std::vector<WarpPlace> places() const;
  KernelFault deadlock_fault() const { return deadlock(*grid_, places()); }
  // Instructions issued outside loops that only wait.
  uint64_t useful_instructions() const;
  // Whether warps are in such loops, and all have tried every path since restart_waits().
  enum class Polling : uint8_t { None, InVain, Hopeful };
  Polling polling() const;
  void restart_waits() { waits_.fill({}); }

  // One exchange of a thread with the host. Throws KernelFault.
  uint64_t serve(uint64_t slot, uint64_t word) const;

 private:
  static constexpr unsigned kMemoryEvents = static_cast<unsigned>(MemoryEvent::WriteBack) + 1;

  // Indexed by the probe's own fields, so that counting takes no branch.
  struct Tally {
    std::array<std::array<uint64_t, kStalls.size()>, 3> slots{};  // By count and stall.
    std::array<std::array<uint64_t, 3>, 3> lookups{};             // By fetch and constant.
    std::array<uint64_t, kMemoryEvents> memory_events{};
    std::array<uint64_t, kMaxWarps + 1> cycles_with_warps{};
    uint64_t thread_instructions = 0;
    uint64_t bank_conflicts = 0;
    uint64_t waiting_instructions = 0;
  };

  struct Waits {
    uint64_t passes = 0;
    unsigned most_lanes = 0;
  };

  void look_at_issues(const SmOutputs& out);
  void check(const AccessProbe& access, uint64_t cycle);

  unsigned schedulers_;
  const BlockSlots& slots_;
  const Grid* grid_ = nullptr;
  const IssueNotes* notes_ = nullptr;
  uint32_t entry_pc_ = 0;
  uint32_t code_size_ = 0;
  Tally tally_;
  std::array<uint32_t, kMaxWarps + 1> last_pc_{};  // The last entry takes slots with no issue.
  std::array<Waits, kMaxWarps> waits_{};
  AccessChecker checker_;
  std::vector<StrayRead> stray_reads_;
};

inline bool ProbeReader::read(const SmOutputs& out, uint64_t cycle) {
  static constexpr std::array<uint64_t, 3> kIssuedLanes{0, kAllLanes, ~uint64_t{0}};
  unsigned work = static_cast<unsigned>(out.memory_event);
  unsigned notes = 0;
  unsigned threads = 0;
  for (unsigned scheduler = 0; scheduler < schedulers_; ++scheduler) {
    const IssueProbe& issue = out.issue[scheduler];
    const unsigned count = issue.count;
    const auto fetch = static_cast<unsigned>(issue.fetch);
    const auto constant = static_cast<unsigned>(issue.constant);
    work |= count | fetch | constant;
    ++tally_.slots[count][static_cast<unsigned>(issue.stall)];
    ++tally_.lookups[fetch][constant];
    threads += std::popcount(std::bit_cast<uint64_t>(issue.lanes) & kIssuedLanes[count]);
    notes += notes_[std::min(issue.pc - entry_pc_, code_size_)][count];
    last_pc_[std::min<unsigned>(issue.warp | (count == 0) * kMaxWarps, kMaxWarps)] =
        issue.pc + count - 1;
  }
  tally_.thread_instructions += threads;
  tally_.bank_conflicts += notes % kNeedsLook;
  ++tally_.memory_events[static_cast<unsigned>(out.memory_event)];
  ++tally_.cycles_with_warps[out.resident_warps];
  if (out.access != nullptr) check(*out.access, cycle);
  if (notes >= kNeedsLook) [[unlikely]]
    look_at_issues(out);
  return work != 0;
}

}  // namespace smx
