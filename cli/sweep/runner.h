// Runs points on this machine, several at a time.
#pragma once

#include <string>

#include "cli/sweep/signals.h"
#include "cli/sweep/tally.h"

namespace smx::sweep {

unsigned usable_cores();

// Runs the tally's pending points, and stores each result at once, until a signal stops it. Their
// working folders are inside `work_folder`, which it removes. Throws Error if a result cannot be
// stored, or a file has changed.
void run_here(Batch& batch, const Store& store, Tally& tally, Signals& signals, unsigned jobs,
              const std::string& work_folder);

}  // namespace smx::sweep
