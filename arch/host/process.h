// Running other programs, always from an argument vector and never through a shell. All of this may
// be called from any thread of a user's program.
#pragma once

#include <sys/resource.h>

#include <string>
#include <vector>

namespace smx {

using Command = std::vector<std::string>;  // The first word is the program's path.

// A file in memory, which other processes can open by its path while this one lives.
class ScratchFile {
 public:
  ScratchFile();
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  int descriptor() const { return descriptor_; }
  std::string path() const;

 private:
  int descriptor_;
};

// A path without blanks or colons to an open file.
std::string descriptor_path(int descriptor);

struct Outcome {
  int status = 0;  // As a shell gives it: 128 + `signal` after a signal.
  int signal = 0;
  double cpu_seconds = 0;  // With those of its children.
  double peak_mib = 0;
};

Outcome outcome_of(int wait_status, const rusage& usage);

// Where a command's output goes; -1 is where ours does.
struct Redirection {
  int output = -1;
  int errors = -1;
};

// Waits for the command, which is ended too if this process is. Throws Error if it cannot start.
Outcome run_command(const Command& command, Redirection redirection = {});

// The same, but SIGINT is the command's to handle: this process passes it on, and goes on waiting.
// Unlike the rest, it is only for a process of smx's own.
Outcome run_in_foreground(const Command& command);

// What the command writes to standard output. Throws Error if it fails.
std::string output_of(const Command& command);

// The command as one would type it, with each word quoted that a shell would not take as it is.
std::string shell_line(const Command& command);

// Every program of that name in the PATH, in order.
std::vector<std::string> find_in_path(const std::string& name);

bool is_executable_file(const std::string& path);
std::string environment(const char* variable);  // Empty if it is not set.

}  // namespace smx
