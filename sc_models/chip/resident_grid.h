// The running grid, with the tables that every SM's port shares.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sc_models/grid.h"

namespace smx {

// What issuing from a PC means for the port, by the number of instructions issued: how many have a
// register bank conflict, plus kNeedsLook if one is a TRAP, is in a loop that only waits, or lies
// past the code.
using IssueNotes = std::array<uint8_t, 3>;
constexpr uint8_t kNeedsLook = 0x80;

// One entry for each instruction, and a last one for every PC outside the code.
std::vector<IssueNotes> note_issues(const LoadedKernel& kernel);

struct ResidentGrid {
  const Grid& grid;
  const std::vector<IssueNotes>& notes;
  std::vector<Lanes> thread_ids;
  uint32_t code_end = 0;  // Of all the code loaded so far.
};

}  // namespace smx
