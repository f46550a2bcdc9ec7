// A pipeline diagram of 100 columns: a row for each instruction, and a letter for each cycle.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "cpp_tb/trace/exports.h"

namespace smx::trace {
namespace {

constexpr size_t kChartColumns = 52;
constexpr size_t kTextColumns = 30;
constexpr uint64_t kLongestRun = 8;    // Of cycles in which no row changes. More become one `~`.
constexpr uint64_t kCyclesBefore = 4;  // Of waiting, ahead of a chart's first issue.

// In the orders of Stage and of WarpCondition.
constexpr std::string_view kStageLetters = "IOXQPDW";
constexpr std::string_view kWaitLetters = "  sbfcmdr.";
constexpr std::string_view kLegend =
    "  I issue  O operands  X execute  Q memory queue  P passes  D data on its way  W write\n"
    "  Waits: d dependency  m memory  r replay  f fetch  c constant  b branch  s barrier  . its "
    "turn\n"
    "  + second of a dual issue  ~ cycles left out  > goes on\n";

// The last is a blank, where the instruction ends.
std::vector<Span<char>> letters_of(const Life& life) {
  std::vector<Span<char>> letters;
  for (const auto& [condition, start] : life.waits)
    letters.push_back({kWaitLetters[static_cast<size_t>(condition)], start});
  for (const auto& [stage, start] : life.stages())
    letters.push_back({kStageLetters[static_cast<size_t>(stage)], start});
  letters.push_back({' ', life.end});
  return letters;
}

struct Column {
  uint64_t cycle;
  bool stands_for_many;
};

// For a chart that starts with the first of these instructions.
std::vector<Column> choose_columns(std::span<const Life* const> lives) {
  std::set<uint64_t> changes;
  for (const Life* life : lives) {
    for (const Span<char>& letter : letters_of(*life)) changes.insert(letter.start);
  }
  const uint64_t issue = lives.front()->issue;
  uint64_t cycle = std::max(*changes.begin(), issue - std::min(issue, kCyclesBefore));
  std::vector<Column> columns;
  for (auto next = changes.upper_bound(cycle);
       next != changes.end() && columns.size() < kChartColumns; cycle = *next++) {
    if (*next - cycle > kLongestRun) {
      columns.insert(columns.end(), {{cycle, false}, {cycle + 1, true}, {*next - 1, false}});
    } else {
      for (; cycle < *next; ++cycle) columns.push_back({cycle, false});
    }
  }
  columns.resize(std::min(columns.size(), kChartColumns));
  return columns;
}

std::string diagram_row(const Life& life, const CodeLine& line,
                        const std::vector<Column>& columns) {
  std::string chart;
  const std::vector<Span<char>> letters = letters_of(life);
  for (const Column& column : columns) {
    const auto after = std::ranges::upper_bound(letters, column.cycle, {}, &Span<char>::start);
    const char letter = after == letters.begin() ? ' ' : std::prev(after)->what;
    chart += letter != ' ' && column.stands_for_many ? '~' : letter;
  }
  if (life.end > columns.back().cycle + 1) chart += '>';
  chart.erase(chart.find_last_not_of(' ') + 1);
  std::string text = line.text;
  if (text.size() > kTextColumns) text.replace(kTextColumns - 3, std::string::npos, "...");
  return fmt::format("{:>7} {:>3} {:>3} {:<{}} {}\n",
                     life.port == 0 ? std::to_string(life.issue) : "+", life.warp, line.index, text,
                     kTextColumns, chart);
}

}  // namespace

std::string pipeline_diagram(std::vector<const Life*> lives, const CodeBook& code, unsigned sm,
                             size_t most_rows) {
  const unsigned scheduler = lives.front()->scheduler;
  std::erase_if(lives, [&](const Life* life) { return life->scheduler != scheduler; });
  lives.resize(std::min(lives.size(), most_rows));
  std::string text = fmt::format("\nPipeline of scheduler {} on SM {}, in {}\n", scheduler, sm,
                                 code.at(lives.front()->pc).kernel);
  text += "  Cycle Warp PC Instruction\n";
  // When the issues run off the right edge, a new chart starts at the left.
  for (size_t row = 0; row < lives.size();) {
    const std::vector<Column> columns = choose_columns(std::span(lives).subspan(row));
    const bool is_last = std::ranges::all_of(
        lives, [&](const Life* life) { return life->end <= columns.back().cycle + 1; });
    const uint64_t edge = columns[is_last ? columns.size() - 1 : columns.size() * 3 / 4].cycle;
    do {
      text += diagram_row(*lives[row], code.at(lives[row]->pc), columns);
    } while (++row < lives.size() && lives[row]->issue <= edge);
    text += '\n';
  }
  return text.append(kLegend);
}

}  // namespace smx::trace
