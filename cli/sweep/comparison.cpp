#include "cli/sweep/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace smx::sweep {

Comparison::Comparison(const Grid& grid, std::vector<const PointResult*> results)
    : grid_(grid), results_(std::move(results)) {
  for (size_t gpu = 0; gpu < grid.gpus.size(); ++gpu) {
    for (size_t i = 0; i < grid.configurations.size(); ++i)
      clocks_mhz_.push_back(grid.settings(gpu, i).clock_mhz);
    for (size_t program = 0; program < grid.programs.size(); ++program) {
      for (const Column& column : grid.columns) cells_.push_back(fastest(gpu, program, column));
    }
  }
  for (size_t i = 0; i < cells_.size(); ++i) {
    const size_t row = i / grid.columns.size();
    if (cells_[i].status != Status::Ok) continue;
    cells_[i].speedup =
        speedup(row / grid.programs.size(), row % grid.programs.size(), cells_[i].configuration);
  }

  Group all;
  std::map<std::string, size_t> places;
  for (size_t program = 0; program < grid.programs.size(); ++program) {
    all.programs.push_back(program);
    const std::string& name = grid.programs[program].group;
    if (name.empty()) continue;
    if (places.emplace(name, groups_.size()).second) groups_.push_back({name, {}});
    groups_[places[name]].programs.push_back(program);
  }
  groups_.push_back(all);
}

Cell Comparison::fastest(size_t gpu, size_t program, const Column& column) const {
  Cell best{Status::Ok, column.first, std::nullopt};
  for (size_t i = column.first; i < column.first + column.count; ++i) {
    const Status status = result(gpu, program, i).status;
    if (status != Status::Ok && best.status != Status::Failed) best.status = status;
    if (microseconds(gpu, program, i) < microseconds(gpu, program, best.configuration))
      best.configuration = i;
  }
  return best;
}

double Comparison::microseconds(size_t gpu, size_t program, size_t configuration) const {
  return static_cast<double>(result(gpu, program, configuration).counters.cycles) /
         clocks_mhz_[gpu * grid_.configurations.size() + configuration];
}

std::optional<double> Comparison::speedup(size_t gpu, size_t program, size_t configuration) const {
  const size_t base_gpu = grid_.baseline_gpu.value_or(gpu);
  const Cell& base =
      cell(base_gpu, program, grid_.columns[grid_.configurations[configuration].column].baseline);
  if (base.status != Status::Ok || result(gpu, program, configuration).status != Status::Ok)
    return std::nullopt;
  return microseconds(base_gpu, program, base.configuration) /
         microseconds(gpu, program, configuration);
}

std::string Comparison::best_value(size_t gpu, size_t program, size_t column) const {
  const Cell& best = cell(gpu, program, column);
  if (grid_.columns[column].best_of.empty() || best.status != Status::Ok) return "";
  return grid_.configurations[best.configuration].values.back().second;
}

std::optional<Means> Comparison::means(size_t gpu, const Group& group, size_t column) const {
  double logarithms = 0;
  double inverses = 0;
  double sum = 0;
  for (const size_t program : group.programs) {
    const std::optional<double> speedup = cell(gpu, program, column).speedup;
    if (!speedup) return std::nullopt;
    logarithms += std::log(*speedup);
    inverses += 1 / *speedup;
    sum += *speedup;
  }
  const auto count = static_cast<double>(group.programs.size());
  return Means{std::exp(logarithms / count), count / inverses, sum / count};
}

}  // namespace smx::sweep
