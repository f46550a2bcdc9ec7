// Runs points as a Slurm job array. The tasks put their results in the sweep's folder, as a local
// sweep does, and the folder's slurm/ holds the latest job's name, tasks and logs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/sweep/signals.h"
#include "cli/sweep/tally.h"

namespace smx::sweep {

struct SlurmOptions {
  std::vector<std::string> sbatch;  // The user's words.
  uint64_t most_tasks = 1000;
  uint64_t most_at_once = 0;  // 0 for no limit.
};

// Splits the user's options into words. Throws Error for one that the sweep must set itself.
std::vector<std::string> sbatch_words(const std::vector<std::string>& options);

class SlurmJob {
 public:
  // The folder's latest job, if it is still queued or running. Throws Error if Slurm cannot say.
  static std::optional<SlurmJob> find(const Store& store);

  // Submits the tally's pending points. Throws Error.
  static SlurmJob submit(const Batch& batch, const Store& store, const Tally& tally,
                         const SlurmOptions& options);

  const std::string& name() const { return name_; }

  // Waits for its end or for a signal. SIGINT cancels it, and the others leave it to go on.
  void follow(Tally& tally, Signals& signals);

  // After its end: fails each submitted point that has no result, with what became of its task.
  void fail_missing(Tally& tally) const;
  // For an earlier sweep's job, whose lost points are simply run again.
  void say_lost_tasks() const;

 private:
  SlurmJob(const Store& store, std::string name);
  bool is_alive();
  std::string cause_of_loss(size_t task) const;

  std::string name_;
  std::string folder_;
  std::vector<const Point*> points_;  // Task t has every `tasks_`-th of them, from t.
  size_t tasks_ = 0;
  std::map<std::string, std::string> task_states_;
  std::string remark_;
};

// Runs the points of the task that Slurm's variables name, and returns the exit status.
int run_slurm_task(const std::string& job_folder);

}  // namespace smx::sweep
