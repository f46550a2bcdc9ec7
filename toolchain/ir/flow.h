// The shape of the control-flow graph.
#pragma once

#include "toolchain/ir/ir.h"

namespace smx::ptx {

// Folds constant branches, drops unreachable blocks and merges straight runs. Then puts the blocks
// in topological order with each loop contiguous, which is the order in which divergent lanes meet
// again (arch/warp_paths.h), and fills in predecessors, loops and dominators.
void arrange(Graph& graph);

// Gives each loop one back edge, at its end, so that its lanes start every iteration together.
// Calls are left alone. The graph must be arranged and have no phis.
void unify_back_edges(Graph& graph);

// Renames variables so that each value has one definition, and removes all copies on the way.
void build_ssa(Graph& graph);

}  // namespace smx::ptx
