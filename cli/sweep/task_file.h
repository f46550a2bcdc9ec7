// The points of one Slurm task, as a file.
#pragma once

#include <string>
#include <vector>

#include "cli/sweep/batch.h"

namespace smx::sweep {

// Both throw Error.
void write_task_file(const std::string& path, const Batch& batch,
                     const std::vector<const Point*>& points);
Batch read_task_file(const std::string& path);

}  // namespace smx::sweep
