// Times the five workloads, and sets them against GPGPU-Sim's stated times.
#include <cmath>
#include <cstdio>
#include <sstream>

#include "arch/error.h"
#include "arch/host/files.h"
#include "kernels/bench/measure.h"

namespace smx {
namespace {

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

}  // namespace

void bench_workloads(const std::string& smx, const Command& models) {
  const std::string peer_times = "kernels/peer_times";
  const std::vector<Workload> workloads = read_workloads(peer_times);
  fmt::print("{:<6} {:<14} {:>9} {:>9} {:>12} {:>9}\n", "Model", "Program", "CPU s", "Peak MiB",
             "GPGPU-Sim s", "Speed-up");
  for (const std::string& model : models) {
    double log_sum = 0;
    for (const Workload& workload : workloads) {
      const Command command{
          smx, "run", "--model", model, "--gpu", "k40", "--threads", "1", "built/" + workload.name};
      const Outcome best = measure(command).outcome;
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
  fmt::print("GPGPU-Sim's times are those stated in {}, and were not taken on this machine.\n\n",
             peer_times);
}

}  // namespace smx
