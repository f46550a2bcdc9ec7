#include "cpp_tb/rtl_plugin.h"

#include <dlfcn.h>

#include <vector>

#include "arch/error.h"
#include "arch/host/process.h"
#include "arch/occupancy.h"

namespace smx {
namespace {

// The RTL's parameters, as Verilator takes them.
std::vector<std::string> parameters(const Settings& settings) {
  return {fmt::format("-GSchedulers={}", settings.schedulers),
          fmt::format("-GWarps={}", settings.warps),
          fmt::format("-GRegisters={}", physical_registers(settings)),
          fmt::format("-GAluLanes={}", settings.alu_lanes),
          fmt::format("-GSharedAlu=1'b{:d}", settings.shared_alu),
          fmt::format("-GFp64Lanes={}", settings.fp64_lanes),
          fmt::format("-GSfuLanes={}", settings.sfu_lanes)};
}

// A user's policy in RTL lies beside its twin.
std::string rtl_of_policy(const std::string& file) {
  const auto twin = std::filesystem::absolute(file).replace_extension(".sv");
  if (!is_regular_file(twin)) {
    throw Error("the policy {} exists only in C++: use --model sc, or write its RTL in {}", file,
                twin.string());
  }
  return twin;
}

}  // namespace

std::filesystem::path find_rtl_plugin(const Settings& settings, bool traced,
                                      const std::filesystem::path& library_folder) {
  std::vector<std::string> options = parameters(settings);
  if (settings.policy == SchedulerPolicy::User)
    options.insert(options.begin(), rtl_of_policy(settings.policy_file));
  if (!traced && options == parameters(Settings{})) return library_folder / "libsmx_rtl.so";

  std::vector<std::string> command{SMX_RTL_SCRIPT, "cached", SMX_GENERATED_DIR,
                                   traced ? "trace" : "plain"};
  command.insert(command.end(), options.begin(), options.end());
  const std::string line = output_of(command);
  return line.substr(0, line.size() - 1);
}

RtlPlugin::RtlPlugin(const std::filesystem::path& file) {
  // It stays loaded for the life of the process, as the SMs that it makes may.
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "smx_make_rtl_sm") : nullptr;
  if (entry == nullptr) throw Error("cannot load the RTL model; `make` builds it ({})", dlerror());
  make_ = reinterpret_cast<decltype(make_)>(entry);
}

}  // namespace smx
