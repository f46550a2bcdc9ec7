// Points that are ready to run, here or on a node of a cluster.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "arch/host/process.h"
#include "cli/sweep/fingerprint.h"
#include "cli/sweep/grid.h"

namespace smx::sweep {

struct Point {
  std::string key;  // A digest of all that decides the result.
  std::string title;
  std::string gpu;
  std::string changes;
  std::string cached_rtl;  // The name of RTL that is built on demand: a digest of its sources.
  Command program;
  std::vector<std::string> inputs;   // Relative paths, to be linked into its working folder.
  std::vector<std::string> watched;  // Among the batch's files.
};

struct Batch {
  std::string smx;
  std::string home;
  std::string model;
  std::string max_cycles;
  uint64_t timeout = 0;  // Seconds; 0 for none.
  WatchedFiles files;
  std::vector<Point> points;
};

// Checks the options and finds the programs, but builds nothing. Throws Error.
void check_batch(const Description& description);

// One point for each of the grid's, in its order. A .cu file is compiled into `program_folder`.
Batch make_batch(const Description& description, const Grid& grid,
                 const std::string& program_folder);

// Throws Error if the simulator, or what the point runs or reads, is no longer what was planned.
void check_unchanged(Batch& batch, const Point& point);

}  // namespace smx::sweep
