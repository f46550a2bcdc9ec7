// A kernel's figures and findings.
#include <algorithm>

#include "runtime/profiler/page/page_data.h"
#include "toolchain/assembly/disassembler.h"

namespace smx::profiler {
namespace {

Json sizes_json(Dim3 size) { return {size.x, size.y, size.z}; }

// The CUDA line if there is one, and else that of the PTX or assembly file.
Json place_json(const KernelProfile& profile, uint32_t index, SourceTexts& texts) {
  const KernelImage& image = profile.image();
  const SourceLine& place = image.lines.at(index);
  const bool in_cuda = place.cuda_line != 0;
  const std::string& path = in_cuda ? image.cuda_files.at(place.cuda_file) : image.origin;
  const auto& lines = (in_cuda ? texts.cuda(path) : texts.origin(image)).lines;
  const uint32_t number = in_cuda ? place.cuda_line : place.line;
  std::string_view text = number - 1 < lines.size() ? lines[number - 1] : "";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return {{"file", clipped(path.substr(path.rfind('/') + 1))},
          {"line", number},
          {"text", clipped(text.substr(0, text.find_last_not_of(" \t\r") + 1))},
          {"pc", index},
          {"instruction", disassemble(profile.code(index), index)}};
}

Json findings_json(const Analysis& analysis, SourceTexts& texts) {
  Json out = Json::array();
  for (const Finding& finding : analysis.findings) {
    const CauseInfo& cause = info(finding.cause);
    out.push_back(
        {{"cause", cause.key},
         {"title", cause.title},
         {"advice", cause.advice},
         {"evidence", finding.evidence},
         {"place", finding.instruction ? place_json(analysis.profile, *finding.instruction, texts)
                                       : Json()}});
  }
  return out;
}

Json causes_json(const SlotAccount& account) {
  Json out = Json::array();
  for (size_t i = 0; i < kCauses.size(); ++i) {
    if (account.charges[i].slots >= 0.5)
      out.push_back({{"title", kCauses[i].title}, {"slots", account.charges[i].slots}});
  }
  return out;
}

// Of the kind of arithmetic that would take longest at its peak.
Json roofline_json(const Analysis& analysis, const Settings& settings) {
  const Usage& usage = analysis.usage;
  const Peaks peaks(settings);
  const uint64_t floats = usage.fp32_operations + usage.fp64_operations;
  const uint64_t operations = floats != 0 ? floats : usage.integer_operations;
  const bool is_double = usage.fp64_operations / peaks.fp64 > usage.fp32_operations / peaks.fp32;
  return {{"kind", floats == 0 ? "integer"
                   : is_double ? "fp64"
                               : "fp32"},
          {"operations", operations},
          {"rate", share(operations, analysis.profile.counters.cycles)},
          {"dram_intensity", share(operations, usage.dram_bytes)},
          {"l2_intensity", share(operations, usage.l2_bytes)}};
}

}  // namespace

Json figures_json(const Counters& counters, const Settings& settings) {
  Json out;
  for (const CounterInfo& counter : kCounters) out[counter.key] = counters.*counter.member;
  for (size_t i = 0; i < kStalls.size(); ++i) out[kStalls[i].key] = counters.stalls[i];
  out["ipc"] = share(counters.warp_instructions, counters.cycles);
  out["active_lanes"] = share(counters.thread_instructions, counters.warp_instructions);
  out["achieved_occupancy"] = achieved_occupancy(counters, settings);
  return out;
}

Json kernel_summary_json(const Analysis& analysis, SourceTexts& texts, const Settings& settings) {
  const KernelProfile& profile = analysis.profile;
  const KernelStatistics& launch = *profile.longest;
  Json figures = figures_json(profile.counters, settings);
  figures["theoretical_occupancy"] = launch.occupancy.fraction;
  for (size_t i = 0; i < kResources.size(); ++i)
    figures[kResources[i].key] = analysis.usage.shares[i];
  Counts all;
  for (const InstructionProfile& counts : profile.instructions) all += counts;
#define SMX_TRAFFIC(name, ...) figures[#name] = all.traffic.name;
#include "runtime/profiler/measures.def"
  return {
      {"name", clipped(launch.name)},
      {"launches", profile.launches.size()},
      {"finished", std::ranges::all_of(profile.launches, &KernelStatistics::finished)},
      {"grid", sizes_json(launch.grid)},
      {"block", sizes_json(launch.block)},
      {"registers", launch.registers},
      {"shared_bytes", launch.shared_bytes},
      {"local_bytes", launch.local_bytes},
      {"figures", std::move(figures)},
      {"findings", findings_json(analysis, texts)},
      {"causes", causes_json(analysis.account)},
      {"bytes", {{"read", analysis.usage.bytes_read}, {"written", analysis.usage.bytes_written}}},
      {"roofline", roofline_json(analysis, settings)}};
}

}  // namespace smx::profiler
