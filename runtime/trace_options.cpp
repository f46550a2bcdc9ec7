#include "runtime/trace_options.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <string_view>

#include "arch/host/files.h"

namespace smx {
namespace {

constexpr uint64_t kMaxTracedCycle = 1'000'000'000'000'000;  // GTKWave counts picoseconds.
constexpr uint64_t kMaxDiagramRows = 1000;
constexpr std::string_view kWaveSuffix = ".fst";

TraceWindow::Cycle parse_cycle(std::string_view flag, std::string_view text) {
  const bool relative = text.starts_with('+');
  return {parse_number(flag, text.substr(relative ? 1 : 0), 0, kMaxTracedCycle), relative};
}

bool is_surely_before(TraceWindow::Cycle early, TraceWindow::Cycle late) {
  return early.number < late.number && (!early.relative || late.relative);
}

// Null if the request has none of these options.
const char* first_given(const RunRequest& request, std::initializer_list<std::string_view> flags) {
  for (const RunOption& option : kRunOptions) {
    if (std::ranges::count(flags, option.flag) != 0 && !(request.*option.member).empty())
      return option.flag;
  }
  return nullptr;
}

void check_wave_files(const std::string& wave) {
  if (!wave.ends_with(kWaveSuffix)) throw Error("--wave: {} does not end in .fst", wave);
  check_writable(wave);
  // A view that is there may be the user's own, which is not written.
  if (!std::filesystem::is_regular_file(view_file_of(wave))) check_writable(view_file_of(wave));
}

void check_files_differ(const RunRequest& request) {
  std::map<std::filesystem::path, const char*> flags;
  for (const RunOption& option : kRunOptions) {
    const std::string& path = request.*option.member;
    if (!option.writes || path.empty()) continue;
    std::error_code unknown;
    if (std::filesystem::exists(path, unknown) && !std::filesystem::is_regular_file(path, unknown))
      continue;
    const auto [first, is_new] = flags.emplace(
        std::filesystem::weakly_canonical(std::filesystem::absolute(path), unknown), option.flag);
    if (!is_new && !unknown)
      throw Error("{} and {} both name {}", first->second, option.flag, path);
  }
}

}  // namespace

TraceWindow parse_window(const RunRequest& request, const Settings& settings) {
  TraceWindow window;
  if (request.kernel.find_first_not_of("0123456789") != std::string::npos) {
    window.kernel = request.kernel;
  } else if (!request.kernel.empty()) {
    window.launch = parse_number("--kernel", request.kernel, 1, INT64_MAX);
  }
  if (!request.sm.empty()) window.sm = parse_number("--sm", request.sm, 0, settings.sm_count - 1);
  if (const std::string_view cycles = request.cycles; !cycles.empty()) {
    const size_t colon = cycles.find(':');
    if (colon == std::string_view::npos)
      throw Error("--cycles: '{}' is not FIRST:LAST, as in 4000:4500 or +0:+500", cycles);
    if (colon != 0) window.first = parse_cycle("--cycles", cycles.substr(0, colon));
    if (colon + 1 != cycles.size()) window.last = parse_cycle("--cycles", cycles.substr(colon + 1));
    if (is_surely_before(window.last, window.first))
      throw Error("--cycles: {} ends before it starts", cycles);
  }
  if (!request.mark.empty()) {
    window.mark = parse_cycle("--mark", request.mark);
    if (is_surely_before(*window.mark, window.first) || is_surely_before(window.last, *window.mark))
      throw Error("--mark: {} is outside --cycles {}", request.mark, request.cycles);
  }
  return window;
}

trace::TraceRequest parse_traces(const RunRequest& request, const Settings& settings) {
  trace::TraceRequest traces{.window = parse_window(request, settings),
                             .wave = !request.wave.empty(),
                             .issue_trace = !request.trace.empty(),
                             .konata = !request.konata.empty(),
                             .timeline = !request.perfetto.empty()};
  const char* output =
      first_given(request, {"--wave", "--konata", "--perfetto", "--trace", "--diagram"});
  if (output != nullptr && request.model == "func")
    throw Error("{} needs --model sc, rtl or cosim", output);
  const char* choice = first_given(request, {"--kernel", "--sm", "--cycles"});
  if (choice != nullptr && output == nullptr && first_given(request, {"--report"}) == nullptr)
    throw Error("{} needs --wave, --konata, --perfetto, --trace, --diagram or --report", choice);
  if (!request.warp.empty())
    traces.warp = parse_number("--warp", request.warp, 0, settings.warps - 1);
  if (!request.diagram.empty())
    traces.diagram_rows = parse_number("--diagram", request.diagram, 1, kMaxDiagramRows);
  if (traces.warp && !traces.konata && !traces.issue_trace && traces.diagram_rows == 0)
    throw Error("--warp needs --konata, --trace or --diagram");
  if (traces.window.mark && !traces.wave) throw Error("--mark needs --wave");

  if (traces.wave) check_wave_files(request.wave);
  if (traces.issue_trace) check_output("--trace", request.trace, ".txt");
  if (traces.konata) check_output("--konata", request.konata, ".log");
  if (traces.timeline) check_output("--perfetto", request.perfetto, ".json");
  check_files_differ(request);
  return traces;
}

std::string view_file_of(const std::string& wave_file) {
  return wave_file.substr(0, wave_file.size() - kWaveSuffix.size()) + ".gtkw";
}

Command gtkwave_command(const std::string& wave_file) {
  const std::string path = wave_file.starts_with('-') ? "./" + wave_file : wave_file;
  return {"gtkwave", path, view_file_of(path)};
}

}  // namespace smx
