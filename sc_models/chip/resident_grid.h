// What the chip keeps for a grid that has started, for all SMs and for each.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "sc_models/access_checker.h"
#include "sc_models/chip/context_switch.h"
#include "sc_models/grids/sm_room.h"
#include "sc_models/probe_counts.h"

namespace smx {

// What issuing from a PC means for the port, by the number of instructions issued: how many have a
// register bank conflict, plus kNeedsLook if one is a TRAP, is in a loop that only waits, or lies
// past the code.
using IssueNotes = std::array<uint8_t, 3>;
constexpr uint8_t kNeedsLook = 0x80;

// One entry for each instruction, and a last one for every PC outside the code.
std::vector<IssueNotes> note_issues(const LoadedKernel& kernel);

struct CodeNotes {
  const IssueNotes* notes;
  uint32_t entry_pc;
  uint32_t size;
};

// Indexed by the probe's own fields, so that counting takes no branch.
struct Tally {
  std::array<std::array<uint64_t, kStalls.size()>, 3> slots{};  // By count and stall.
  std::array<std::array<uint64_t, 3>, 3> lookups{};             // By fetch and constant.
  MemoryEventCounts memory_events{};
  uint64_t thread_instructions = 0;
  uint64_t bank_conflicts = 0;
  uint64_t waiting_instructions = 0;
  uint64_t active_cycles = 0;
  uint64_t warp_cycles = 0;

  // Instructions issued outside loops that only wait.
  uint64_t useful_instructions() const;
  void add_to(Counters& counters) const;
};

struct ResidentGrid;

// A grid on one SM. While the SMs run, only that SM's port touches it.
struct Tenant {
  Tenant(ResidentGrid& resident, const DeviceMemory& memory);

  ResidentGrid& resident;
  const Grid& grid;
  CodeNotes code;
  unsigned blocks = 0;     // That are on the SM.
  bool announced = false;  // The SM has had its GridStart.
  Tally tally;
  AccessChecker checker;
};

struct ResidentGrid final : ManagedGrid::ModelState {
  struct Suspended {
    SavedBlock context;
    std::vector<std::byte> local;
  };

  ResidentGrid(ManagedGrid& grid, const std::vector<IssueNotes>& issue_notes)
      : managed(grid), notes(issue_notes), thread_ids(grid.grid.packed_thread_ids()) {}

  static ResidentGrid& of(const ManagedGrid& grid) {
    return static_cast<ResidentGrid&>(*grid.model);
  }

  ManagedGrid& managed;
  const std::vector<IssueNotes>& notes;
  std::vector<Lanes> thread_ids;
  std::map<unsigned, Tenant> tenants;       // By SM.
  std::map<uint64_t, Suspended> suspended;  // By block.
  uint64_t last_departure = 0;              // Of a request of a block that has left its SM.
  uint64_t last_write_acknowledged = 0;
};

}  // namespace smx
