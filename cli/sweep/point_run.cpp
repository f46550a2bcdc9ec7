#include "cli/sweep/point_run.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "arch/host/files.h"
#include "cli/sweep/text.h"

namespace smx::sweep {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeptOutputBytes = size_t{64} << 10;

// Links each input in at its own relative path, and returns where the point is to start: deep
// enough inside `folder` for the inputs that begin with `..`.
std::string link_inputs(const Point& point, const fs::path& home, const fs::path& folder) {
  std::vector<fs::path> inputs;
  fs::path start = folder;
  ptrdiff_t depth = 0;
  for (const std::string& input : point.inputs) {
    const fs::path& path = inputs.emplace_back((fs::path(input) / "").lexically_normal());
    for (; depth < std::count(path.begin(), path.end(), ".."); ++depth) start /= "_";
  }
  if (depth > 0) make_folder(start);
  std::ranges::sort(inputs);  // A folder comes before what is in it.
  for (const fs::path& input : inputs) {
    const fs::path link = (start / input).lexically_normal().parent_path();
    if (fs::exists(link)) continue;
    make_folder(link.parent_path());
    fs::create_symlink((home / input).parent_path(), link);
  }
  return start;
}

// vfork costs the same however many points this process holds. The child does only system calls.
pid_t start_process(const Command& command, const char* folder, int output, const sigset_t& mask) {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  char* const* const arguments = words.data();
  volatile int reason = 0;
  const pid_t child = vfork();  // NOLINT(clang-analyzer-security.insecureAPI.vfork)
  if (child == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) == STDIN_FILENO && chdir(folder) == 0)
      execv(arguments[0], arguments);
    reason = errno;
    _exit(EXIT_FAILURE);
  }
  if (child < 0 || reason != 0)
    throw Error("cannot run {}: {}", command.front(), std::strerror(child < 0 ? errno : reason));
  return child;
}

}  // namespace

PointRun::PointRun(const Batch& batch, const Point& point, std::string work_folder,
                   const sigset_t& mask)
    : point_(point),
      timeout_(batch.timeout),
      work_folder_(std::move(work_folder)),
      command_{batch.smx, "run", "--model", batch.model, "--gpu", point.gpu} {
  if (!point.changes.empty()) command_.insert(command_.end(), {"--set", point.changes});
  if (!batch.max_cycles.empty())
    command_.insert(command_.end(), {"--max-cycles", batch.max_cycles});
  command_.insert(command_.end(), point.program.begin(), point.program.end());
  Command with_statistics = command_;
  with_statistics.insert(with_statistics.begin() + 2,
                         {"--stats", statistics_.path(), "--threads", "1"});

  const std::string start = link_inputs(point, batch.home, work_folder_);
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0)
    throw Error("cannot start a point: {}; try fewer --jobs", std::strerror(errno));
  output_descriptor_ = pipe[0];
  fcntl(output_descriptor_, F_SETFL, O_NONBLOCK);
  process_ = start_process(with_statistics, start.c_str(), pipe[1], mask);
  close(pipe[1]);
}

PointRun::~PointRun() {
  if (process_ != 0) {
    kill(-process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  if (output_descriptor_ >= 0) close(output_descriptor_);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(work_folder_, ignored))
    fs::remove_all(entry, ignored);
}

// No more than a pipe holds, so that a program which never stops writing holds nothing up.
void PointRun::read_output() {
  if (output_descriptor_ < 0) return;
  std::array<char, kKeptOutputBytes> chunk;
  const ssize_t count = read(output_descriptor_, chunk.data(), chunk.size());
  if (count == 0) close(std::exchange(output_descriptor_, -1));
  if (count <= 0) return;
  output_.append(chunk.data(), count);
  if (output_.size() > 2 * kKeptOutputBytes) output_.erase(0, output_.size() - kKeptOutputBytes);
}

bool PointRun::advance() {
  int status = 0;
  rusage usage{};
  const bool ended = wait4(process_, &status, WNOHANG, &usage) == process_;
  read_output();
  if (ended) {
    kill(-std::exchange(process_, 0), SIGKILL);  // What it left running.
    outcome_ = outcome_of(status, usage);
  } else if (timeout_ != 0 &&
             std::chrono::steady_clock::now() - start_ >= std::chrono::seconds(timeout_)) {
    timed_out_ = true;
    kill(-process_, SIGKILL);
  }
  return ended;
}

bool PointRun::was_terminated() const {
  return outcome_.status == 128 + SIGTERM || outcome_.status == 128 + SIGINT ||
         outcome_.status == 128 + SIGHUP;
}

std::string PointRun::cause_of_failure() const {
  if (timed_out_) return fmt::format("it ran past the timeout of {} s", timeout_);
  if (outcome_.signal != 0)
    return fmt::format("it was ended by a signal: {}", strsignal(outcome_.signal));
  constexpr std::string_view kError = "smx: error: ";
  std::string_view output = output_;
  if (const size_t at = output.find(kError); at != std::string_view::npos) {
    output.remove_prefix(at + kError.size());
    return fmt::format("{:.400}", printable(output.substr(0, output.find('\n'))));
  }
  // The program's own last words come before smx's summary.
  const std::string_view words = last_line(output.substr(0, output.rfind("smx: model ")));
  return fmt::format("exit status {}{}{:.400}", outcome_.status, words.empty() ? "" : ": ",
                     printable(words));
}

PointResult PointRun::result() const {
  PointResult result = outcome_.status == 0 ? result_from_statistics(read_file(statistics_.path()))
                                            : failure(cause_of_failure());
  result.cpu_seconds = outcome_.cpu_seconds;
  result.timeout = timeout_;
  return result;
}

std::string PointRun::log() const { return fmt::format("{}\n\n{}", shell_line(command_), output_); }

}  // namespace smx::sweep
