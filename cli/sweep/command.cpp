#include "cli/sweep/command.h"

#include <algorithm>
#include <cstdlib>
#include <exception>

#include "arch/host/files.h"
#include "cli/sweep/outputs.h"
#include "cli/sweep/runner.h"
#include "cli/sweep/slurm.h"
#include "cli/sweep/text.h"
#include "runtime/console.h"
#include "runtime/interrupt.h"
#include "runtime/run_request.h"

namespace smx::sweep {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMostJobs = 4096;
constexpr size_t kMostSummaryBytes = 16'000;  // A longer one is not printed.

// A point's options come from the sweep alone, so that its key says all about it.
void clear_inherited_state() {
  for (const RunOption& option : kRunOptions) unsetenv(option.variable);
  std::signal(SIGCHLD, SIG_DFL);
}

std::string folder_for(const SweepRequest& request) {
  if (!request.out.empty()) return request.out;
  const fs::path first = request.subjects.front();
  return (first.extension() == ".toml" ? first.stem().string() : "sweep") + "-results";
}

class Sweep {
 public:
  // All that can be refused is refused here, before the folder is touched.
  explicit Sweep(const SweepRequest& request)
      : request_(request),
        description_(describe(request)),
        grid_(make_grid(description_)),
        store_(fs::weakly_canonical(fs::absolute(folder_for(request)))) {
    check_batch(description_);
    slurm_.sbatch = sbatch_words(request.sbatch_options);
    if (!request.array_size.empty())
      slurm_.most_tasks = whole_number("--array-size", request.array_size, 1, kMaxPoints);
    if (!request.jobs.empty())
      jobs_ = slurm_.most_at_once = whole_number("--jobs", request.jobs, 1, kMostJobs);
  }

  void list_points() const {
    for (const Gpu& gpu : grid_.gpus) {
      for (const Subject& program : grid_.programs) {
        for (const Configuration& configuration : grid_.configurations) {
          fmt::print("{}\t{}\t{}\n", printable(gpu.settings.name), printable(program.name),
                     printable(configuration.changes));
        }
      }
    }
    say(fmt::format("smx: {}\n", counted(grid_.points(), "point")));
  }

  int run() {
    const StoreLock lock(store_);
    std::optional<SlurmJob> earlier_job = SlurmJob::find(store_);
    batch_ = make_batch(description_, grid_, store_.path("programs"));
    Tally tally(batch_, store_);
    say(fmt::format("smx: {}, {} left to run\n", counted(grid_.points(), "point"),
                    tally.count(Status::Pending)));
    if (request_.detach && (earlier_job || tally.count(Status::Pending) > 0)) {
      if (!earlier_job) SlurmJob::submit(batch_, store_, tally, slurm_);
      say("smx: the Slurm job goes on; the same command collects its results\n");
      write_outputs(tally);
      return EXIT_SUCCESS;
    }

    Signals signals;
    try {
      run_points(earlier_job, tally, signals);
    } catch (const std::exception&) {
      remove_outputs();
      say_what_is_kept(tally);
      throw;
    }
    const std::string summary = write_outputs(tally);
    if (tally.count(Status::Pending) == 0) return conclude(tally, summary);
    say_what_is_kept(tally);
    if (signals.stop() == SIGINT) end_by_interrupt();
    return 128 + signals.stop();
  }

 private:
  void run_points(std::optional<SlurmJob>& earlier_job, Tally& tally, Signals& signals) {
    if (earlier_job) {
      say(fmt::format("smx: following this folder's Slurm job, {}\n", earlier_job->name()));
      earlier_job->follow(tally, signals);
      if (signals.stop() == 0) earlier_job->say_lost_tasks();
    }
    if (signals.stop() != 0 || tally.count(Status::Pending) == 0) return;
    remove_outputs();
    if (!request_.slurm)
      return run_here(batch_, store_, tally, signals, jobs_, store_.path("work"));
    SlurmJob job = SlurmJob::submit(batch_, store_, tally, slurm_);
    job.follow(tally, signals);
    if (signals.stop() == 0) job.fail_missing(tally);
  }

  // Those of an earlier sweep must not pass for this one's.
  void remove_outputs() const {
    for (const char* name : kOutputs) std::remove(store_.path(name).c_str());
  }

  // Returns the summary.
  std::string write_outputs(const Tally& tally) const {
    std::vector<const PointResult*> results;
    results.reserve(batch_.points.size());
    for (const Point& point : batch_.points) results.push_back(&tally.result(point));
    const Comparison comparison(grid_, std::move(results));
    const std::array<std::string, kOutputs.size()> texts{
        results_csv(comparison), results_json(comparison, batch_), speedups_csv(comparison),
        chart_svg(comparison), summary_markdown(comparison)};
    remove_outputs();
    for (size_t i = 0; i < texts.size(); ++i) write_file(store_.path(kOutputs[i]), texts[i]);
    return texts.back();
  }

  void say_what_is_kept(const Tally& tally) const {
    say(fmt::format("smx: stopped with {} of {} kept; the same command goes on from there\n",
                    grid_.points() - tally.count(Status::Pending),
                    counted(grid_.points(), "point")));
  }

  int conclude(const Tally& tally, const std::string& summary) const {
    clear_progress();
    if (summary.size() <= kMostSummaryBytes) fmt::print("{}", summary);
    const std::string folder = folder_for(request_);
    say(fmt::format("smx: {} has {}\n", folder, joined({kOutputs.begin(), kOutputs.end()}, ", ")));
    size_t unrepeatable = 0;
    for (const Point& point : batch_.points) {
      // A failure is kept only until it has been reported, so the next run tries it again.
      if (tally.result(point).status == Status::Failed) store_.forget(point.key);
      unrepeatable += tally.result(point).repeatable ? 0 : 1;
    }
    if (unrepeatable > 0) {
      say_warning(fmt::format("the host's speed decided the figures of {}; see `repeatable`",
                              counted(unrepeatable, "point")));
    }
    if (tally.count(Status::Failed) == 0) return EXIT_SUCCESS;
    throw Error("{} of {} failed; results.csv has the causes, and {} the output",
                tally.count(Status::Failed), counted(grid_.points(), "point"),
                (fs::path(folder) / "logs").string());
  }

  static constexpr std::array kOutputs{"results.csv", "results.json", "speedups.csv", "chart.svg",
                                       "summary.md"};

  const SweepRequest& request_;
  Description description_;
  Grid grid_;
  Store store_;
  Batch batch_;
  SlurmOptions slurm_;
  unsigned jobs_ = usable_cores();
};

}  // namespace
}  // namespace smx::sweep

namespace smx {

int sweep_command(const SweepRequest& request) {
  sweep::clear_inherited_state();
  sweep::Sweep sweep(request);
  if (!request.dry_run) return sweep.run();
  sweep.list_points();
  return EXIT_SUCCESS;
}

int sweep_task_command(const std::string& job_folder) {
  sweep::clear_inherited_state();
  return sweep::run_slurm_task(job_folder);
}

}  // namespace smx
