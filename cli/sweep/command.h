// smx sweep: programs times GPUs times settings. docs/sweep.md is its manual.
#pragma once

#include <string>
#include <vector>

namespace smx {

// The options, as the user wrote them. One that was not given is empty.
struct SweepRequest {
  std::vector<std::string> subjects;  // One sweep file, or programs with their arguments.
  std::vector<std::string> gpus;
  std::vector<std::string> sets;
  std::vector<std::string> inputs;
  std::vector<std::string> only;
  std::vector<std::string> sbatch_options;
  std::string baseline;
  std::string model;
  std::string max_cycles;
  std::string timeout;
  std::string out;
  std::string jobs;
  std::string array_size;
  bool slurm = false;
  bool detach = false;
  bool dry_run = false;
};

int sweep_command(const SweepRequest& request);

// What a task of a Slurm job array runs. `job_folder` holds each task's points.
int sweep_task_command(const std::string& job_folder);

}  // namespace smx
