// Times each feature on a small and a large input.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "arch/error.h"
#include "arch/host/files.h"
#include "kernels/bench/measure.h"

namespace smx {
namespace {

// A row's words: its name, its two sizes, and then the arguments.
std::vector<Command> read_features() {
  std::vector<Command> rows;
  std::istringstream lines(read_file("kernels/bench/features.txt"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    const Command row{std::istream_iterator<std::string>(words), {}};
    if (row.empty() || row[0].starts_with('#')) continue;
    if (row.size() < 4) throw Error("features.txt: '{}' lacks its sizes or its arguments", line);
    rows.push_back(row);
  }
  return rows;
}

// A command's peak memory starts at ours, so the launches' statistics are not kept.
nlohmann::json read_totals(const std::string& path) {
  const auto keeps = [](int depth, nlohmann::json::parse_event_t event, const nlohmann::json& key) {
    return depth != 1 || event != nlohmann::json::parse_event_t::key || key == "total";
  };
  return nlohmann::json::parse(std::ifstream(path), keeps).at("total");
}

void time_feature(const std::string& smx, const Command& row, const std::string& size) {
  Command command{smx};
  for (const std::string& word : Command(row.begin() + 3, row.end()))
    command.push_back(word.ends_with('N') ? word.substr(0, word.size() - 1) + size : word);
  const bool simulates = command[1] == "run";
  if (simulates) command.insert(command.begin() + 2, {"--stats", "stats.json"});
  const auto [outcome, wall] = measure(command);
  fmt::print("{:<18} {:>8} {:>7.3f} {:>7.3f} {:>5.0f}", row[0], size, wall, outcome.cpu_seconds,
             outcome.peak_mib);
  if (simulates) {
    const nlohmann::json total = read_totals("stats.json");
    const double instructions = total.at("warp_instructions");
    const double cycles = total.value("cycles", 0.0);
    fmt::print(" {:>12.0f} {:>10.0f} {:>9.2f} {:>10.0f}", instructions, cycles,
               instructions / wall / 1e6, cycles / wall / 1e3);
  }
  fmt::print("\n");
  std::fflush(stdout);
}

}  // namespace

void bench_features(const std::string& smx, const Command& names) {
  std::vector<Command> rows = read_features();
  for (const std::string& name : names) {
    if (std::ranges::none_of(rows, [&](const Command& row) { return row[0] == name; }))
      throw Error("kernels/bench/features.txt has no row '{}'", name);
  }
  fmt::print("{:<18} {:>8} {:>7} {:>7} {:>5} {:>12} {:>10} {:>9} {:>10}\n", "Feature", "Size",
             "Wall s", "CPU s", "MiB", "Instructions", "Cycles", "M instr/s", "k cycles/s");
  for (const Command& row : rows) {
    if (!names.empty() && std::ranges::count(names, row[0]) == 0) continue;
    for (const std::string& size : {row[1], row[2]}) {
      if (size != "-") time_feature(smx, row, size);
    }
  }
}

}  // namespace smx
