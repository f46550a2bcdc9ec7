// Loops in which a lane may be waiting for what another writes.
#pragma once

#include <vector>

#include "toolchain/ir/ir.h"

namespace smx::ptx {

// For each block, whether it ends a loop that polls memory and branches on what it has seen. Other
// loops end by themselves, so their lanes need never give way, and stay in step for old code.
std::vector<bool> find_polling_latches(const Graph& graph);

}  // namespace smx::ptx
