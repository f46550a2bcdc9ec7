#include "runtime/profiler/glossary.h"

#include <fmt/core.h>

#include "sc_models/statistics.h"

namespace smx::profiler {

std::vector<DefinitionGroup> glossary() {
  DefinitionGroup untimed{
      "Counters of every model", "Each is in --stats, for every launch and in total.", {}};
  DefinitionGroup timed{
      "Counters of the timed models",
      "A slot is one scheduler in one cycle. A line is 128 bytes, and a sector is 32.",
      {}};
  for (const CounterInfo& counter : kCounters) {
    (counter.models == CounterInfo::Models::All ? untimed : timed)
        .definitions.push_back({counter.key, counter.unit, counter.meaning});
  }
  DefinitionGroup stalls{
      "Stall reasons",
      "Why a scheduler issued nothing. Where its warps wait for different things, the first row "
      "that applies counts. With issued_slots, these add up to issue_slots.",
      {}};
  for (const StallInfo& stall : kStalls)
    stalls.definitions.push_back({stall.key, "slots", stall.meaning});
  DefinitionGroup measures{"Measures of the report",
                           "The page of --report counts or derives these too. --stats also has the "
                           "occupancies and most_grids.",
                           {
#define SMX_TRAFFIC(name, unit, meaning) {#name, unit, meaning},
#define SMX_RESOURCE(name, key, title, meaning) {key, "share of peak", meaning},
#define SMX_DERIVED(key, unit, meaning) {key, unit, meaning},
#include "runtime/profiler/measures.def"
                           }};
  return {untimed, timed, stalls, measures};
}

std::string glossary_markdown() {
  std::string text =
      "# Counters\n\n`smx counters` prints this page from `arch/counters.def`, `arch/stalls.def` "
      "and\n"
      "`runtime/profiler/measures.def`. After a change to those, run `smx counters > "
      "docs/counters.md`.\n";
  for (const DefinitionGroup& group : glossary()) {
    text += fmt::format("\n## {}\n\n{}\n\n| Name | Unit | Meaning |\n|---|---|---|\n", group.title,
                        group.introduction);
    for (const auto& [key, unit, meaning] : group.definitions)
      text += fmt::format("| `{}` | {} | {} |\n", key, unit, meaning);
  }
  return text;
}

}  // namespace smx::profiler
