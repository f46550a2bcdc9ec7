#include "runtime/trace_files.h"

#include <fmt/ranges.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <utility>

#include "arch/host/files.h"
#include "cpp_tb/trace/exports.h"
#include "cpp_tb/trace/wave_view.h"
#include "cpp_tb/trace/words.h"
#include "runtime/console.h"
#include "runtime/module_layout.h"
#include "runtime/trace_options.h"
#include "toolchain/assembly/disassembler.h"

namespace smx {
namespace {

constexpr size_t kMostKernelsNamed = 10;

bool is_users_view(const std::string& path) {
  std::string first_line;
  return std::getline(std::ifstream(path), first_line) && first_line != trace::kViewSignature;
}

// Neither file takes the place of an old one until both are whole.
void write_wave_files(const std::string& path, const trace::WaveFiles& files) {
  OutputFile fst(path);
  fst.write(files.fst);
  if (!is_users_view(view_file_of(path))) write_file(view_file_of(path), files.view);
  fst.commit();
}

// Nearby files are named from the working folder.
std::string short_path(const std::string& path) {
  std::error_code unknown;
  const std::string folder = std::filesystem::current_path(unknown).string() + "/";
  // A program that has changed its folder is no longer in the user's.
  return folder == environment("PWD") + "/" && path.starts_with(folder) ? path.substr(folder.size())
                                                                        : path;
}

void warn_of_cut(std::string_view flag, std::string_view limit, uint64_t cycle) {
  say(fmt::format(
      "smx: warning: {} stops at its limit of {}; for what follows, give --cycles {}:\n", flag,
      limit, cycle));
}

std::string kernels_that_ran(const Statistics& statistics) {
  std::set<std::string> symbols;
  for (const KernelStatistics& kernel : statistics.kernels) symbols.insert(kernel.name);
  std::string names;
  size_t named = 0;
  for (const std::string& symbol : symbols) {
    if (named++ == kMostKernelsNamed) return names + ", ...";
    names.append(names.empty() ? ", of " : ", ").append(trace::printable(source_name(symbol)));
  }
  return names;
}

}  // namespace

TraceFiles::TraceFiles(RunRequest request, const Settings& settings)
    : request_(std::move(request)),
      tracer_(
          settings, parse_traces(request_, settings),
          {[](const Instruction& in, uint32_t pc) { return disassemble(in, pc); }, source_name}) {}

PerfettoTimeline::Part TraceFiles::timeline_part() {
  const TraceWindow& window = tracer_.request().window;
  const std::optional<uint64_t> origin = tracer_.origin();
  // Until the SM has had a warp, a cycle that counts from then lies in the future.
  const auto cycle = [&](TraceWindow::Cycle end) {
    return end.relative && !origin ? kNever : end.given(origin.value_or(0));
  };
  PerfettoTimeline::Part part{cycle(window.first), cycle(window.last)};
  if (window.has_kernel()) part.launch = tracer_.launch();
  return part;
}

void TraceFiles::start_block(const PlacedBlock& block, uint64_t cycle) {
  if (tracer_.request().timeline) timeline_.start_block(block, cycle);
}

void TraceFiles::end_block(const PlacedBlock& block, uint64_t cycle, bool suspended) {
  if (tracer_.request().timeline) timeline_.end_block(block, cycle, suspended, timeline_part());
}

std::string TraceFiles::why_empty(const Report& report, bool needs_sm) {
  const TraceWindow& window = tracer_.request().window;
  const auto& kernels = report.statistics.kernels;
  if (ending_ != Ending::Complete) return "the run ended with nothing in the window";
  if (window.has_kernel() && tracer_.launch() == 0) {
    return fmt::format("no launch matches --kernel {}; the run had {}{}", request_.kernel,
                       counted(kernels.size(), "launch", "launches"),
                       kernels_that_ran(report.statistics));
  }
  uint64_t sms = 0;
  uint64_t start = kNever;
  uint64_t end = 0;
  for (const KernelStatistics& kernel : kernels) {
    if (window.has_kernel() && kernel.history.id != tracer_.launch()) continue;
    sms |= kernel.history.sms;
    start = std::min(start, kernel.history.start);
    end = std::max(end, kernel.history.end);
  }
  if (sms == 0) return "no kernel ran in the window";
  if (needs_sm && !has_bit(sms, window.sm))
    return fmt::format("SM {} got no block; try --sm {}", window.sm, lowest_bit(sms));
  return fmt::format("nothing {}in the window; {} in cycles {} to {}",
                     tracer_.request().warp ? fmt::format("of warp {} is ", request_.warp) : "is ",
                     window.has_kernel() ? "the kernel ran" : "kernels ran", start, end);
}

void TraceFiles::write_waveform(const Report& report) {
  trace::Recording& recording = tracer_.recording();
  if (!recording.waveform || recording.waveform->empty())
    throw Error("--wave: {}", why_empty(report));
  const TraceWindow& window = tracer_.request().window;
  std::optional<uint64_t> mark;
  if (window.mark) mark = window.mark->given(recording.origin.value_or(0));
  const trace::Difference* difference = tracer_.first_difference();
  if (!mark && difference != nullptr && difference->sm == window.sm) mark = difference->cycle;

  const trace::WaveFiles files = recording.waveform->finish(mark);
  write_wave_files(request_.wave, files);
  const trace::Limits& limits = tracer_.request().limits;
  if (recording.waveform_cut) {
    warn_of_cut(
        "--wave",
        fmt::format("{} cycles or {} MiB", grouped(limits.wave_cycles), limits.file_bytes >> 20),
        *recording.waveform_cut);
  }
  if (window.mark && mark && (*mark < files.first_cycle || *mark > files.last_cycle))
    say_warning(fmt::format("--mark: cycle {} is outside the waveform", *mark));
  say(fmt::format("Waveform of SM {}, cycles {} to {}: {}\n", window.sm, files.first_cycle,
                  files.last_cycle, shell_line(gtkwave_command(short_path(request_.wave)))));
  if (is_users_view(view_file_of(request_.wave)))
    say("The view is your own, so it was kept; remove it to get a new one, with its marker.\n");
}

void TraceFiles::write_issue_trace(const Report& report) {
  const trace::Recording& recording = tracer_.recording();
  if (recording.issue_trace.empty()) throw Error("--trace: {}", why_empty(report));
  write_file(request_.trace, recording.issue_trace);
  if (recording.issue_trace_cut) {
    warn_of_cut("--trace", fmt::format("{} MiB", tracer_.request().limits.file_bytes >> 20),
                *recording.issue_trace_cut);
  }
}

void TraceFiles::write_konata(const Report& report) {
  const trace::Recording& recording = tracer_.recording();
  if (recording.pipeline.shown() == 0) throw Error("--konata: {}", why_empty(report));
  write_file(request_.konata, trace::konata_log(recording.pipeline.shown_lives(), tracer_.code()));
  if (recording.pipeline_cut) {
    warn_of_cut("--konata", grouped(tracer_.request().limits.konata_instructions) + " instructions",
                *recording.pipeline_cut);
  }
}

void TraceFiles::print_diagram(const Report& report) {
  const trace::Pipeline& pipeline = tracer_.recording().pipeline;
  if (pipeline.shown() == 0) throw Error("--diagram: {}", why_empty(report));
  say(trace::pipeline_diagram(pipeline.shown_lives(), tracer_.code(), tracer_.request().window.sm,
                              tracer_.request().diagram_rows));
}

void TraceFiles::write_timeline(const Report& report) {
  const PerfettoTimeline::Part part = timeline_part();
  const PerfettoTimeline::File file = timeline_.write(report, part);
  if (file.slices == 0) throw Error("--perfetto: {}", why_empty(report, part.first == kNever));
  write_file(request_.perfetto, file.json);
  if (file.cut != kNever)
    warn_of_cut("--perfetto", grouped(PerfettoTimeline::kMostSlices) + " blocks, grids or copies",
                file.cut);
}

// Nobody asked for these files, so they go to a new folder.
void TraceFiles::write_difference(const Report& /*report*/) {
  const trace::Difference& difference = *tracer_.first_difference();
  const std::string parent = environment("TMPDIR");
  std::string folder = (parent.empty() ? "/tmp" : parent) + "/smx-difference-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    throw Error("cannot write the difference's waveform to {}: {}", folder, std::strerror(errno));
  const std::string path = folder + "/twins.fst";
  write_wave_files(path, difference.files);
  say(fmt::format(
      "Waveform of both models around cycle {0} on SM {1}: {2}\n"
      "For every signal of the RTL, run again with: --wave FILE.fst --sm {1} --cycles {3}:{0}\n",
      difference.cycle, difference.sm, shell_line(gtkwave_command(path)),
      difference.files.first_cycle));
}

void TraceFiles::finish(const Report& report, Ending ending) {
  const trace::TraceRequest& asked = tracer_.request();
  ending_ = ending;
  std::string failures;
  const auto attempt = [&](bool wanted, void (TraceFiles::*write)(const Report&)) {
    try {
      if (wanted) (this->*write)(report);
    } catch (const Error& error) {
      failures.append(failures.empty() ? "" : "\n  ").append(error.what());
    }
  };
  attempt(asked.diagram_rows != 0, &TraceFiles::print_diagram);
  attempt(asked.issue_trace, &TraceFiles::write_issue_trace);
  attempt(asked.konata, &TraceFiles::write_konata);
  attempt(asked.timeline && ending != Ending::Failed, &TraceFiles::write_timeline);
  attempt(asked.wave, &TraceFiles::write_waveform);
  attempt(tracer_.first_difference() != nullptr, &TraceFiles::write_difference);
  if (!failures.empty()) throw Error("{}", failures);
}

}  // namespace smx
