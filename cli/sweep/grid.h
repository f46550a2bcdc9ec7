// A description multiplied out. There is a point for each GPU, program and configuration.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "arch/settings.h"
#include "cli/sweep/description.h"

namespace smx::sweep {

struct Gpu {
  std::string source;  // A preset, or a file's absolute path.
  Settings settings;
};

// A variant, with one value of each of its settings.
struct Configuration {
  std::string variant;
  std::vector<std::pair<std::string, std::string>> values;
  std::string label;    // The variant's name, and the values that vary.
  std::string changes;  // The values, as `smx run --set` takes them in any folder.
  size_t column = 0;
};

// What the tables compare: one configuration, or with `best_of` the fastest of several in a row.
struct Column {
  std::string label;
  size_t first = 0;
  size_t count = 1;
  std::string best_of;  // It is the last of each configuration's values.
  size_t baseline = 0;  // Another column, or this one.
};

struct Grid {
  std::vector<Gpu> gpus;
  std::vector<Subject> programs;
  std::vector<Configuration> configurations;
  std::vector<Column> columns;
  std::optional<size_t> baseline_gpu;  // By default each GPU is set against itself.
  std::string baseline_label;

  size_t points() const { return gpus.size() * programs.size() * configurations.size(); }
  size_t point(size_t gpu, size_t program, size_t configuration) const {
    return (gpu * programs.size() + program) * configurations.size() + configuration;
  }
  Settings settings(size_t gpu, size_t configuration) const;
};

// Throws Error for too many points, settings that make no GPU, or a baseline that is not there.
Grid make_grid(const Description& description);

}  // namespace smx::sweep
