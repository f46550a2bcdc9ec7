// Speed-ups over the baseline, and their means.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "cli/sweep/grid.h"
#include "cli/sweep/store.h"

namespace smx::sweep {

// One program in one column.
struct Cell {
  Status status = Status::Pending;  // Ok only if all the column's configurations are.
  size_t configuration = 0;         // The fastest of them.
  std::optional<double> speedup;    // It needs the baseline's cell too.
};

// Programs over which means are taken.
struct Group {
  std::string name;  // Empty for all of them.
  std::vector<size_t> programs;

  std::string label() const { return name.empty() ? "all" : name; }
};

constexpr std::array<std::string_view, 3> kMeanNames{"geometric", "harmonic", "arithmetic"};
using Means = std::array<double, kMeanNames.size()>;

class Comparison {
 public:
  // `results` are in the order of the grid's points.
  Comparison(const Grid& grid, std::vector<const PointResult*> results);

  const Grid& grid() const { return grid_; }
  const std::vector<Group>& groups() const { return groups_; }  // The user's, and then all.

  const PointResult& result(size_t gpu, size_t program, size_t configuration) const {
    return *results_[grid_.point(gpu, program, configuration)];
  }
  // Time, and not cycles, is what compares between GPUs with different clocks.
  double microseconds(size_t gpu, size_t program, size_t configuration) const;
  std::optional<double> speedup(size_t gpu, size_t program, size_t configuration) const;

  const Cell& cell(size_t gpu, size_t program, size_t column) const {
    return cells_[(gpu * grid_.programs.size() + program) * grid_.columns.size() + column];
  }
  // The value of the column's `best_of` that won, or nothing.
  std::string best_value(size_t gpu, size_t program, size_t column) const;

  // Nothing unless every program has a speed-up: a mean of the survivors would mislead.
  std::optional<Means> means(size_t gpu, const Group& group, size_t column) const;

 private:
  Cell fastest(size_t gpu, size_t program, const Column& column) const;

  const Grid& grid_;
  std::vector<const PointResult*> results_;
  std::vector<uint32_t> clocks_mhz_;  // By GPU and configuration.
  std::vector<Cell> cells_;
  std::vector<Group> groups_;
};

}  // namespace smx::sweep
