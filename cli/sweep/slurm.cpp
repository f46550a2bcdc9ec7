#include "cli/sweep/slurm.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>
#include <sstream>

#include "arch/host/files.h"
#include "cli/sweep/runner.h"
#include "cli/sweep/task_file.h"
#include "cli/sweep/text.h"
#include "runtime/console.h"
#include "toolchain/assembly/spelling.h"

namespace smx::sweep {
namespace {

namespace fs = std::filesystem;

// The command comes as the script's arguments, so no shell ever reads a user's text.
constexpr std::string_view kJobScript = "#!/bin/sh\nexec \"$@\"\n";
constexpr std::string_view kTaskDone = "smx: this task has run all its points";
constexpr unsigned kLostTasksShown = 5;
constexpr int kFirstPollMilliseconds = 200;
constexpr int kLastPollMilliseconds = 30'000;
constexpr unsigned kMostSilentPolls = 20;
constexpr std::array<std::string_view, 10> kFinalStates{
    "BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
    "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",  "TIMEOUT"};

// Returns its standard output. Throws Error with what it said, if it fails.
std::string ask_slurm(Command command) {
  const std::string name = command.front();
  const Command found = find_in_path(name);
  if (found.empty()) throw Error("there is no {} in the PATH; it is a part of Slurm", name);
  command.front() = found.front();
  const ScratchFile output;
  const ScratchFile errors;
  const int status = run_command(command, {output.descriptor(), errors.descriptor()}).status;
  const std::string said = read_file(errors.path());
  if (status != 0) throw Error("{} failed: {}", name, trimmed(said));
  if (name == "sbatch") say(said);  // A site's remarks on the job.
  return read_file(output.path());
}

// These would hide the job from squeue, make scancel ask or miss, or make sbatch wait.
void drop_filtering_variables() {
  std::vector<std::string> names{"SBATCH_WAIT"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("SQUEUE_") || text.starts_with("SCANCEL_"))
      names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

uint64_t largest_array() {
  const std::string configuration = ask_slurm({"scontrol", "show", "config"});
  uint64_t largest = UINT64_MAX;
  for (const std::string_view key : {"\nMaxArraySize ", "max_array_tasks="}) {
    const size_t at = configuration.find(key);
    if (at == std::string::npos) continue;
    const char* number = &configuration[configuration.find('=', at) + 1];
    largest = std::min<uint64_t>(largest, std::strtoull(number, nullptr, 10));
  }
  if (largest == 0) throw Error("this cluster allows no job arrays: its MaxArraySize is 0");
  return largest;
}

std::string task_path(const std::string& job_folder, size_t task) {
  return fmt::format("{}/{}.json", job_folder, task);
}

std::string task_log(const std::string& job_folder, size_t task) {
  return fmt::format("{}/{}.log", job_folder, task);
}

// sbatch reads the whole path as a pattern, in which a backslash cannot be written.
std::string log_pattern(const std::string& job_folder) {
  if (job_folder.find('\\') != std::string::npos)
    throw Error("Slurm cannot write logs in {}, whose path has a backslash", job_folder);
  std::string pattern;
  for (const char letter : job_folder) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern + "/%a.log";
}

std::string own_jobs() { return fmt::format("--user={}", getuid()); }

}  // namespace

std::vector<std::string> sbatch_words(const std::vector<std::string>& options) {
  constexpr std::array<std::string_view, 17> kOurs{
      "--array",    "-a", "--job-name", "-J",          "--output", "-o",
      "--error",    "-e", "--chdir",    "-D",          "--wait",   "-W",
      "--clusters", "-M", "--wrap",     "--test-only", "--uid"};
  std::vector<std::string> words;
  for (const std::string& option : options) {
    for (const std::string& word : at_place("--sbatch", [&] { return split_words(option); })) {
      const std::string flag = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
      if (std::ranges::count(kOurs, flag) > 0)
        throw Error("--sbatch: {} would keep the sweep from finding its job or its tasks", flag);
      // sbatch would take any other word for the script.
      const bool may_be_value = !words.empty() && words.back().starts_with('-') &&
                                words.back().find('=') == std::string::npos;
      if (word == "--" || (!word.starts_with('-') && !may_be_value))
        throw Error("--sbatch: '{}' is not an option; write them as in --sbatch=--time=10", word);
      words.push_back(word);
    }
  }
  return words;
}

SlurmJob::SlurmJob(const Store& store, std::string name)
    : name_(std::move(name)), folder_(store.path("slurm")) {
  drop_filtering_variables();
}

std::optional<SlurmJob> SlurmJob::find(const Store& store) {
  const std::string record = store.path("slurm/job");
  if (!fs::exists(record)) return std::nullopt;
  SlurmJob job(store, std::string(trimmed(read_file(record))));
  try {
    if (job.name_.starts_with("smx-sweep-") && job.is_alive()) return job;
  } catch (const Error& error) {
    throw Error("cannot tell whether the Slurm job {} has ended ({}); if it has, remove {}",
                printable(job.name_), error.what(), record);
  }
  job.say_lost_tasks();
  fs::remove(record);
  return std::nullopt;
}

SlurmJob SlurmJob::submit(const Batch& batch, const Store& store, const Tally& tally,
                          const SlurmOptions& options) {
  std::random_device random;
  SlurmJob job(store, fmt::format("smx-sweep-{:08x}{:08x}", random(), random()));
  const std::string logs = log_pattern(job.folder_);
  job.points_ = tally.pending();
  job.tasks_ = std::min<uint64_t>({job.points_.size(), options.most_tasks, largest_array()});

  fs::remove_all(job.folder_);
  make_folder(job.folder_);
  for (size_t task = 0; task < job.tasks_; ++task) {
    std::vector<const Point*> share;
    for (size_t i = task; i < job.points_.size(); i += job.tasks_) share.push_back(job.points_[i]);
    write_task_file(task_path(job.folder_, task), batch, share);
  }
  write_file(job.folder_ + "/job.sh", kJobScript);
  // The name is on record first, so that the job is found whenever this process ends.
  write_file(job.folder_ + "/job", job.name_ + "\n");

  Command command{"sbatch"};
  command.insert(command.end(), options.sbatch.begin(), options.sbatch.end());
  const std::string limit =
      options.most_at_once == 0 ? "" : fmt::format("%{}", options.most_at_once);
  command.insert(command.end(), {"--parsable", "--job-name=" + job.name_,
                                 fmt::format("--array=0-{}{}", job.tasks_ - 1, limit),
                                 "--chdir=" + job.folder_, "--output=" + logs, "--error=" + logs,
                                 job.folder_ + "/job.sh", batch.smx, "sweep-task", job.folder_});
  const std::string id = ask_slurm(command);
  say(fmt::format("smx: submitted Slurm job {}, with {} for {}\n", last_line(id),
                  counted(job.tasks_, "task"), counted(job.points_.size(), "point")));
  return job;
}

bool SlurmJob::is_alive() {
  std::istringstream lines(ask_slurm({"squeue", "--noheader", "--all", "--array", "--states=all",
                                      own_jobs(), "--name=" + name_, "--format=%K %T %r"}));
  size_t running = 0;
  size_t waiting = 0;
  std::string why;
  for (std::string task, state, reason; std::getline(lines >> task >> state, reason);) {
    task_states_[task] = state;
    if (state == "PENDING") {
      if (waiting++ == 0) why = fmt::format(" ({:.24})", printable(trimmed(reason)));
    } else if (std::ranges::count(kFinalStates, state) == 0) {
      ++running;
    }
  }
  remark_ = fmt::format("{} running, {} queued{}", counted(running, "task"), waiting, why);
  return running + waiting > 0;
}

void SlurmJob::follow(Tally& tally, Signals& signals) {
  unsigned silent_polls = 0;
  // A cluster's controller serves many users, so it is asked ever less often.
  for (int pause = kFirstPollMilliseconds;;
       pause = std::min(pause * 5 / 4, kLastPollMilliseconds)) {
    if (const int stop = signals.stop(pause)) {
      if (stop == SIGINT) ask_slurm({"scancel", own_jobs(), "--name=" + name_});
      say(fmt::format("smx: the Slurm job {}\n", stop == SIGINT ? "is cancelled" : "goes on"));
      tally.refresh();
      return;
    }
    bool alive = true;
    try {
      alive = is_alive();
      silent_polls = 0;
    } catch (const Error& error) {
      if (++silent_polls == kMostSilentPolls)
        throw Error("{}\nThe job may go on; the same command follows it again", error.what());
      remark_ = "Slurm does not answer";
    }
    tally.refresh();
    if (!alive) break;
    tally.show_progress(remark_);
  }
  fs::remove(folder_ + "/job");
}

std::string SlurmJob::cause_of_loss(size_t task) const {
  const auto found = task_states_.find(std::to_string(task));
  const bool is_known =
      found != task_states_.end() && std::ranges::count(kFinalStates, found->second) > 0;
  const std::string cause =
      fmt::format("Slurm task {} ended{}", task, is_known ? " as " + found->second : "");
  const std::string log = task_log(folder_, task);
  if (!fs::exists(log))
    return cause + " with no log: it never started, or its node cannot write to this folder";
  const std::string text = read_file(log);
  return fmt::format("{}: {:.400}", cause,
                     trimmed(text).empty() ? "its log is empty" : printable(last_line(text)));
}

void SlurmJob::say_lost_tasks() const {
  unsigned shown = 0;
  for (size_t task = 0; shown < kLostTasksShown && fs::exists(task_path(folder_, task)); ++task) {
    const std::string log = task_log(folder_, task);
    if (fs::exists(log) && read_file(log).find(kTaskDone) != std::string::npos) continue;
    say(fmt::format("smx: in the last job, {}\n", cause_of_loss(task)));
    ++shown;
  }
}

void SlurmJob::fail_missing(Tally& tally) const {
  for (size_t task = 0; task < tasks_; ++task) {
    std::optional<PointResult> loss;
    for (size_t i = task; i < points_.size(); i += tasks_) {
      if (tally.result(*points_[i]).status != Status::Pending) continue;
      if (!loss) loss = failure(cause_of_loss(task));
      tally.add(*points_[i], *loss);
    }
  }
}

int run_slurm_task(const std::string& job_folder) {
  const auto variable = [](const char* name, uint64_t lowest) {
    return whole_number(name, environment(name), lowest, UINT32_MAX);
  };
  const uint64_t task = variable("SLURM_ARRAY_TASK_ID", 0);
  const unsigned jobs =
      environment("SLURM_CPUS_PER_TASK").empty() ? 1 : variable("SLURM_CPUS_PER_TASK", 1);
  Batch batch = read_task_file(task_path(job_folder, task));
  const Store store(fs::path(job_folder).parent_path());
  Tally tally(batch, store);  // A task that Slurm starts again keeps what it had done.
  for (const Point* point : tally.pending()) batch.files.check(point->watched);
  Signals signals;
  run_here(batch, store, tally, signals, jobs, fmt::format("{}/{}.work", job_folder, task));
  if (signals.stop() != 0) return 128 + signals.stop();
  say(fmt::format("{}\n", kTaskDone));
  return tally.count(Status::Failed) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace smx::sweep
