// Moves values out of a storage that is full. The graph stays in SSA form.
#pragma once

#include <vector>

#include "toolchain/backend/groups.h"

namespace smx::ptx {

// In both, `homes` is by group and is kNone for one that stays. Every use and definition of the
// others gets a short-lived value of its own, which is marked in `pinned`.

// Predicates go to registers.
void spill_predicates(Graph& graph, const Groups& groups, const std::vector<uint32_t>& homes,
                      std::vector<bool>& pinned);

// Registers go to local memory, at the word that `homes` gives above what is in use.
void spill_registers(Graph& graph, const Groups& groups, const std::vector<uint32_t>& homes,
                     std::vector<bool>& pinned);

}  // namespace smx::ptx
