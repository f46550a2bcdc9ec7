// Times the workloads, and sets them against GPGPU-Sim's stated times.
// Usage: smx_bench SMX PROGRAM_FOLDER PEER_TIMES MODEL...
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <sstream>
#include <string>
#include <vector>

#include "arch/error.h"
#include "arch/host/files.h"
#include "arch/host/process.h"

namespace smx {
namespace {

constexpr double kLongRunSeconds = 10;  // A shorter run is the best of two, as the peer's were.

struct Workload {
  std::string name;
  double peer_timed_seconds = 0;
  double peer_functional_seconds = 0;
};

std::vector<Workload> read_workloads(const std::string& path) {
  std::vector<Workload> workloads;
  std::istringstream lines(read_file(path));
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    Workload& workload = workloads.emplace_back();
    if (!(std::istringstream(line) >> workload.name >> workload.peer_timed_seconds >>
          workload.peer_functional_seconds)) {
      throw Error("{}: '{}' is not a name and two times", path, line);
    }
  }
  return workloads;
}

Outcome measure(const Command& command) {
  const ScratchFile output;
  const Outcome outcome = run_command(command, {output.descriptor(), output.descriptor()});
  const std::string text = read_file(output.path());
  if (outcome.status != 0 || text.find(" PASS\n") == std::string::npos)
    throw Error("{} did not pass:\n{}", command.back(), text);
  return outcome;
}

void bench(const Command& arguments) {
  if (arguments.size() < 4) throw Error("usage: smx_bench SMX PROGRAM_FOLDER PEER_TIMES MODEL...");
  const std::vector<Workload> workloads = read_workloads(arguments[2]);
  fmt::print("{:<6} {:<14} {:>9} {:>9} {:>12} {:>9}\n", "Model", "Program", "CPU s", "Peak MiB",
             "GPGPU-Sim s", "Speed-up");
  for (const std::string& model : Command(arguments.begin() + 3, arguments.end())) {
    double log_sum = 0;
    for (const Workload& workload : workloads) {
      const Command command{arguments[0], "run",   "--model",
                            model,        "--gpu", "k40",
                            "--threads",  "1",     arguments[1] + "/" + workload.name};
      Outcome best = measure(command);
      if (best.cpu_seconds < kLongRunSeconds)
        best.cpu_seconds = std::min(best.cpu_seconds, measure(command).cpu_seconds);
      const double peer =
          model == "func" ? workload.peer_functional_seconds : workload.peer_timed_seconds;
      log_sum += std::log(peer / best.cpu_seconds);
      fmt::print("{:<6} {:<14} {:>9.3f} {:>9.0f} {:>12.2f} {:>9.1f}\n", model, workload.name,
                 best.cpu_seconds, best.peak_mib, peer, peer / best.cpu_seconds);
      std::fflush(stdout);
    }
    fmt::print("{:<6} {:<47} {:>9.1f}\n\n", model, "geometric mean",
               std::exp(log_sum / static_cast<double>(workloads.size())));
  }
  fmt::print("GPGPU-Sim's times are those stated in {}, and were not taken on this machine.\n",
             arguments[2]);
}

}  // namespace
}  // namespace smx

int main(int argc, char** argv) {
  try {
    smx::bench({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "smx_bench: %s\n", error.what());
    return 1;
  }
}
