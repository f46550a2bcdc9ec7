// make bench. Usage: smx_bench SMX PROGRAMS SOURCES workloads MODEL... | features [NAME...]
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "arch/error.h"
#include "kernels/bench/measure.h"

namespace smx {
namespace {

namespace fs = std::filesystem;

void bench(const Command& arguments) {
  if (arguments.size() < 4 || (arguments[3] != "workloads" && arguments[3] != "features"))
    throw Error("usage: smx_bench SMX PROGRAMS SOURCES workloads MODEL... | features [NAME...]");
  const std::string smx = fs::absolute(arguments[0]);
  const fs::path work = fs::path(arguments[1]) / "bench" / "work";
  fs::remove_all(work);
  fs::create_directories(work);
  fs::create_directory_symlink(fs::absolute(arguments[1]), work / "built");
  fs::create_directory_symlink(fs::absolute(arguments[2]), work / "kernels");
  fs::current_path(work);
  setenv("SMX_THREADS", "1", 1);
  const Command rest(arguments.begin() + 4, arguments.end());
  (arguments[3] == "workloads" ? bench_workloads : bench_features)(smx, rest);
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
