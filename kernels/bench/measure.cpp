#include "kernels/bench/measure.h"

#include <chrono>
#include <filesystem>

#include "arch/error.h"
#include "arch/host/files.h"

namespace smx {
namespace {

constexpr double kLongRunSeconds = 10;

// The work folder is emptied first, so that a run finds nothing of the last one.
Measurement run_once(const Command& command) {
  namespace fs = std::filesystem;
  for (const auto& entry : fs::directory_iterator(".")) {
    if (!entry.is_symlink()) fs::remove_all(entry);
  }
  const ScratchFile output;
  const auto start = std::chrono::steady_clock::now();
  const Outcome outcome = run_command(command, {output.descriptor(), output.descriptor()});
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  const std::string text = read_file(output.path());
  if (outcome.status != 0) throw Error("this failed: {}\n{}", shell_line(command), text);
  return {outcome, wall.count()};
}

}  // namespace

Measurement measure(const Command& command) {
  const Measurement first = run_once(command);
  if (first.outcome.cpu_seconds >= kLongRunSeconds) return first;
  const Measurement second = run_once(command);
  return second.wall_seconds < first.wall_seconds ? second : first;
}

}  // namespace smx
