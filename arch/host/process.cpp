#include "arch/host/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "arch/error.h"
#include "arch/host/files.h"

namespace smx {
namespace {

std::atomic<pid_t> latest_child = 0;

// A terminal sends the signal to the child as well.
void pass_on_signal(int signal, siginfo_t* details, void* /*context*/) {
  if (details->si_code != SI_KERNEL && latest_child != 0) kill(latest_child, signal);
}

double seconds(timeval time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

// In the child, where only async-signal-safe calls are allowed. If it cannot become the command, it
// sends errno up the pipe.
[[noreturn]] void become(const std::vector<char*>& words, Redirection redirection, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (redirection.output >= 0) dup2(redirection.output, STDOUT_FILENO);
  if (redirection.errors >= 0) dup2(redirection.errors, STDERR_FILENO);
  execv(words.front(), words.data());
  const int reason = errno;
  _exit(write(pipe, &reason, sizeof reason) > 0 ? 127 : 126);
}

}  // namespace

ScratchFile::ScratchFile() : descriptor_(memfd_create("smx", MFD_CLOEXEC)) {
  if (descriptor_ < 0) throw Error("cannot create a scratch file: {}", std::strerror(errno));
}

ScratchFile::~ScratchFile() { close(descriptor_); }

std::string ScratchFile::path() const { return descriptor_path(descriptor_); }

std::string descriptor_path(int descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

Outcome outcome_of(int wait_status, const rusage& usage) {
  const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
  return {signal != 0 ? 128 + signal : WEXITSTATUS(wait_status), signal,
          seconds(usage.ru_utime) + seconds(usage.ru_stime),
          static_cast<double>(usage.ru_maxrss) / 1024};
}

Outcome run_command(const Command& command, Redirection redirection) {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  const auto failure = [&](int reason) {
    return Error("cannot run {}: {}", command.front(), std::strerror(reason));
  };
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) throw failure(errno);
  const pid_t child = fork();
  if (child < 0) throw failure(errno);
  if (child == 0) become(words, redirection, pipe[1]);
  latest_child = child;
  close(pipe[1]);
  int reason = 0;
  const bool started = TEMP_FAILURE_RETRY(read(pipe[0], &reason, sizeof reason)) <= 0;
  close(pipe[0]);

  int status = 0;
  rusage usage{};
  while (wait4(child, &status, 0, &usage) < 0) {
    if (errno != EINTR) throw failure(errno);
  }
  if (!started) throw failure(reason);
  return outcome_of(status, usage);
}

Outcome run_in_foreground(const Command& command) {
  struct sigaction before {};
  sigaction(SIGINT, nullptr, &before);
  struct sigaction action {};
  action.sa_sigaction = pass_on_signal;
  action.sa_flags = SA_SIGINFO;
  latest_child = 0;
  if (before.sa_handler != SIG_IGN) sigaction(SIGINT, &action, nullptr);
  const Outcome outcome = run_command(command);
  sigaction(SIGINT, &before, nullptr);
  return outcome;
}

std::string output_of(const Command& command) {
  const ScratchFile output;
  const int status = run_command(command, {.output = output.descriptor()}).status;
  if (status != 0) throw Error("{} failed, with status {}", command.front(), status);
  return read_file(output.path());
}

std::string shell_line(const Command& command) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
  std::string line;
  for (const std::string& word : command) {
    if (!line.empty()) line += ' ';
    if (!word.empty() && word[0] != '=' && word.find_first_not_of(kPlain) == std::string::npos) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char letter : word) line += letter == '\'' ? R"('\'')" : std::string(1, letter);
    line += '\'';
  }
  return line;
}

std::vector<std::string> find_in_path(const std::string& name) {
  std::istringstream folders(environment("PATH"));
  std::vector<std::string> found;
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    if (is_executable_file(path)) found.push_back(std::move(path));
  }
  return found;
}

bool is_executable_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

std::string environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace smx
