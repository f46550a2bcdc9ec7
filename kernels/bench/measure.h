// The parts of `make bench`, and how they time a command.
#pragma once

#include <string>

#include "arch/host/process.h"

namespace smx {

struct Measurement {
  Outcome outcome;
  double wall_seconds = 0;
};

// The best of two runs in the work folder, unless the first is long. Throws Error if the command
// fails, as a program does whose own check of its results does.
Measurement measure(const Command& command);

// The five workloads on these models, against GPGPU-Sim.
void bench_workloads(const std::string& smx, const Command& models);

// The rows of features.txt with these names, or all of them.
void bench_features(const std::string& smx, const Command& names);

}  // namespace smx
