// The passes over a graph in SSA form, in the order in which they first run.
#pragma once

#include "toolchain/ir/ir.h"

namespace smx::ptx {

// Answers each test of a generic address whose space follows from where the pointer came from.
void infer_address_spaces(Graph& graph);

// Folds constants, copies, offsets and signs, and computes each expression once. With `fuse` it
// also joins an operation with its only user, which needs dead code to be gone.
void simplify(Graph& graph, bool fuse);

// Also narrows 64-bit operations whose upper word is never used.
void remove_dead_code(Graph& graph);

// Finds where a warp's lanes are certainly together. Marks the blocks that may scatter them, drops
// needless WARPSYNCs, and puts a YIELD in each loop where a lane may wait for another.
void plan_convergence(Graph& graph);

}  // namespace smx::ptx
