#include "runtime/report_options.h"

#include <cstdlib>
#include <filesystem>

#include "arch/host/files.h"
#include "runtime/module_layout.h"
#include "runtime/session.h"
#include "runtime/trace_options.h"
#include "toolchain/assembly/spelling.h"

namespace smx {
namespace {

constexpr const char* kProgramVariable = "SMX_PROGRAM_LINE";
constexpr const char* kFolderVariable = "SMX_PROGRAM_FOLDER";
constexpr const char* kMomentFile = "moment.fst";

std::string present_folder() {
  std::error_code is_gone;
  const std::string folder = std::filesystem::current_path(is_gone);
  return is_gone ? "." : folder;
}

std::string own_command_line() {
  const std::string text = read_file("/proc/self/cmdline");
  const auto words = split(text, std::string_view("\0", 1));
  return shell_line(Command(words.begin(), words.end() - 1));  // Each word ends in a zero.
}

// `smx run`, with the options that decide what happens in which cycle.
std::string run_again(const RunRequest& request) {
  Command command{std::filesystem::path(library_folder()).parent_path() / "bin/smx", "run"};
  const RunRequest defaults;
  for (const RunOption& option : kRunOptions) {
    const bool matters = option.member == &RunRequest::model || option.member == &RunRequest::gpu ||
                         option.member == &RunRequest::set;
    if (matters && request.*option.member != defaults.*option.member)
      command.insert(command.end(), {option.flag, request.*option.member});
  }
  command.insert(command.end(), {"--wave", kMomentFile});
  const std::string folder = environment(kFolderVariable);
  return shell_line({"cd", folder.empty() ? present_folder() : folder}) + " && " +
         shell_line(command);
}

}  // namespace

void export_program(const Command& program) {
  setenv(kProgramVariable, shell_line(program).c_str(), 1);
  setenv(kFolderVariable, present_folder().c_str(), 1);
}

profiler::PageRequest parse_report(const RunRequest& request, const Settings& settings) {
  if (request.report.empty()) {
    if (!request.baseline.empty()) throw Error("--baseline needs --report");
    return {};
  }
  if (request.model == "func")
    throw Error("--report needs --model sc, rtl or cosim, since func has no cycles to explain");
  check_output("--report", request.report, ".html");
  TraceWindow window = parse_window(request, settings);
  window.kernel = source_name(window.kernel);
  const std::string program = environment(kProgramVariable);
  return {.path = request.report,
          .baseline = request.baseline.empty() ? "" : profiler::read_baseline(request.baseline),
          .program = program.empty() ? own_command_line() : program,
          .run_for_wave = run_again(request),
          .view_wave = shell_line(gtkwave_command(kMomentFile)),
          .window = window,
          .keeps_to_sm = !request.sm.empty()};
}

}  // namespace smx
