// The speed-ups as Markdown tables, which are aligned to be read on a terminal too.
#include <algorithm>

#include "cli/sweep/outputs.h"
#include "cli/sweep/text.h"

namespace smx::sweep {
namespace {

constexpr size_t kWidestTable = 100;  // Letters. A wider one is turned, if that makes it narrower.

using Table = std::vector<std::vector<std::string>>;  // The first row and column are headings.

std::string cell_text(const Comparison& comparison, size_t gpu, size_t program, size_t column) {
  const Cell& cell = comparison.cell(gpu, program, column);
  if (!cell.speedup) return cell.status == Status::Ok ? "no baseline" : status_name(cell.status);
  const std::string best = comparison.best_value(gpu, program, column);
  return fmt::format("{:.3f}{}", *cell.speedup,
                     best.empty() ? "" : fmt::format(" ({})", markdown_text(best)));
}

Table table_for(const Comparison& comparison, size_t gpu) {
  const Grid& grid = comparison.grid();
  Table table{{markdown_text(grid.gpus[gpu].settings.name)}};
  for (const Column& column : grid.columns) table[0].push_back(markdown_text(column.label));
  for (size_t program = 0; program < grid.programs.size(); ++program) {
    table.push_back({markdown_text(grid.programs[program].name)});
    for (size_t column = 0; column < grid.columns.size(); ++column)
      table.back().push_back(cell_text(comparison, gpu, program, column));
  }
  if (grid.programs.size() == 1) return table;
  for (size_t kind = 0; kind < kMeanNames.size(); ++kind) {
    for (const Group& group : comparison.groups()) {
      table.push_back({fmt::format("{} mean, {}", kMeanNames[kind], markdown_text(group.label()))});
      for (size_t column = 0; column < grid.columns.size(); ++column) {
        const std::optional<Means> means = comparison.means(gpu, group, column);
        table.back().push_back(means ? fmt::format("{:.3f}", means->at(kind)) : "none");
      }
    }
  }
  return table;
}

Table turned(const Table& table) {
  Table result(table.front().size());
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) result[i].push_back(row[i]);
  }
  return result;
}

std::string aligned(const Table& table) {
  std::vector<size_t> widths(table.front().size(), 3);
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(letters_in(row[i]), kWidestTable));
  }
  std::string text;
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) text += fmt::format("| {:<{}} ", row[i], widths[i]);
    text += "|\n";
    if (&row != &table.front()) continue;
    for (const size_t width : widths) text.append("|").append(width + 2, '-');
    text += "|\n";
  }
  return text;
}

}  // namespace

std::string summary_markdown(const Comparison& comparison) {
  const Grid& grid = comparison.grid();
  std::string text = fmt::format("Speed-up over {}.", markdown_text(grid.baseline_label));
  std::vector<std::string> best_keys;
  for (const Column& column : grid.columns) {
    if (!column.best_of.empty() && std::ranges::count(best_keys, column.best_of) == 0)
      best_keys.push_back(column.best_of);
  }
  if (!best_keys.empty())
    text += fmt::format(" In brackets is the best `{}`.", joined(best_keys, "` or `"));
  text += '\n';
  for (size_t gpu = 0; gpu < grid.gpus.size(); ++gpu) {
    const Table table = table_for(comparison, gpu);
    const std::string upright = aligned(table);
    const std::string sideways = aligned(turned(table));
    text += '\n';
    text += upright.find('\n') <= std::max(kWidestTable, sideways.find('\n')) ? upright : sideways;
  }
  return text;
}

}  // namespace smx::sweep
