#include "cpp_tb/rtl_plugin.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "arch/error.h"

namespace smx {
namespace {

// The RTL's parameters, as Verilator takes them.
std::vector<std::string> parameters(const Settings& settings) {
  return {fmt::format("-GSchedulers={}", settings.schedulers),
          fmt::format("-GWarps={}", settings.warps),
          fmt::format("-GRegisters={}", settings.registers),
          fmt::format("-GAluLanes={}", settings.alu_lanes),
          fmt::format("-GSharedAlu=1'b{:d}", settings.shared_alu),
          fmt::format("-GFp64Lanes={}", settings.fp64_lanes),
          fmt::format("-GSfuLanes={}", settings.sfu_lanes)};
}

std::string output_line_of(std::vector<std::string> command) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  int ends[2];
  if (pipe(ends) != 0) throw Error("no pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], 1);
  pid_t child = 0;
  int status = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  close(ends[1]);
  if (status == 0) waitpid(child, &status, 0);
  std::string line(4096, 0);
  const ssize_t size = read(ends[0], line.data(), line.size());
  close(ends[0]);
  if (status != 0 || size < 1) throw Error("the RTL did not build");
  return line.substr(0, size - 1);
}

}  // namespace

std::filesystem::path find_rtl_plugin(const Settings& settings, bool traced,
                                      const std::filesystem::path& library_folder) {
  std::vector<std::string> options = parameters(settings);
  if (!traced && options == parameters(Settings{})) return library_folder / "libsmx_rtl.so";

  std::vector<std::string> command{SMX_RTL_SCRIPT, "cached", SMX_GENERATED_DIR,
                                   traced ? "trace" : "plain"};
  command.insert(command.end(), options.begin(), options.end());
  return output_line_of(command);
}

RtlPlugin::RtlPlugin(const std::filesystem::path& file) {
  // It stays loaded for the life of the process, as the SMs that it makes may.
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "smx_make_rtl_sm") : nullptr;
  if (entry == nullptr) throw Error("cannot load the RTL model; `make` builds it ({})", dlerror());
  make_ = reinterpret_cast<decltype(make_)>(entry);
}

}  // namespace smx
