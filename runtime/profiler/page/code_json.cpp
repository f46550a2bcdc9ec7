// The three listings. A line's counts are an array by the kernel's columns, with no trailing zeros.
#include <functional>

#include "runtime/profiler/page/page_data.h"

namespace smx::profiler {
namespace {

struct Column {
  std::string_view key;
  std::function<uint64_t(const Counts&)> of;
};

std::vector<Column> columns_in_use(const KernelProfile& profile) {
  std::vector<Column> columns{
      {"stalled",
       [](const Counts& counts) { return counts.slots() - counts.counters.issued_slots; }},
      {"conflicts", [](const Counts& counts) {
         return counts.counters.shared_bank_conflicts + counts.counters.register_bank_conflicts;
       }}};
  for (size_t i = 0; i < kStalls.size(); ++i)
    columns.push_back(
        {kStalls[i].key, [i](const Counts& counts) { return counts.counters.stalls[i]; }});
  for (const CounterInfo& counter : kCounters) {
    columns.push_back({counter.key, [member = counter.member](const Counts& counts) {
                         return counts.counters.*member;
                       }});
  }
#define SMX_TRAFFIC(name, ...) \
  columns.push_back({#name, [](const Counts& counts) { return counts.traffic.name; }});
#include "runtime/profiler/measures.def"
  Counts all;
  for (const InstructionProfile& counts : profile.instructions) all += counts;
  std::erase_if(columns, [&](const Column& column) { return column.of(all) == 0; });
  return columns;
}

Json counts_json(const Counts& counts, const std::vector<Column>& columns) {
  std::vector<uint64_t> values;
  values.reserve(columns.size());
  for (const Column& column : columns) values.push_back(column.of(counts));
  while (!values.empty() && values.back() == 0) values.pop_back();
  return values;
}

Json lines_json(const std::vector<ListedLine>& lines, const std::vector<Column>& columns) {
  Json out = Json::array();
  for (const ListedLine& line : lines) {
    if (!line.file.empty()) {
      out.push_back({{"file", line.file}});
      continue;
    }
    Json& row =
        out.emplace_back(Json{{"text", line.text}, {"counts", counts_json(line.counts, columns)}});
    if (line.number != 0) row["at"] = line.number;
  }
  return out;
}

}  // namespace

Json code_json(const Analysis& analysis, SourceTexts& texts, size_t most_instructions) {
  const KernelProfile& profile = analysis.profile;
  std::vector<uint32_t> wanted;
  for (const Finding& finding : analysis.findings) {
    if (finding.instruction) wanted.push_back(*finding.instruction);
  }
  const Listing listing = list_kernel(profile, texts, most_instructions, wanted);
  const std::vector<Column> columns = columns_in_use(profile);
  Json machine = Json::array();
  for (const ListedInstruction& line : listing.machine) {
    const OpcodeInfo& row = info(profile.code(line.number).opcode);
    Json& out =
        machine.emplace_back(Json{{"at", line.number},
                                  {"text", line.text},
                                  {"counts", counts_json(line.counts, columns)},
                                  {"unit", name_in(kUnitNames, info(row.instruction_class).unit)}});
    if (line.cuda) out["cuda"] = *line.cuda;
    if (line.origin) out["origin"] = *line.origin;
    if (const Moment& moment = profile.instructions[line.number].moment; moment.launch != 0)
      out["moment"] = {moment.cycle, moment.sm, moment.warp, moment.launch};
  }
  if (listing.machine.size() < profile.instructions.size())
    machine.push_back({{"text", "(instructions not listed)"},
                       {"counts", counts_json(listing.unlisted, columns)}});
  Json keys = Json::array();
  for (const Column& column : columns) keys.push_back(column.key);
  return {{"columns", std::move(keys)},
          {"origin_kind", profile.image().origin.ends_with(".ptx") ? "PTX" : "Assembly"},
          {"cuda", lines_json(listing.cuda, columns)},
          {"origin", lines_json(listing.origin, columns)},
          {"machine", std::move(machine)},
          {"notes", listing.notes}};
}

}  // namespace smx::profiler
