#include "cli/sweep/grid.h"

#include <algorithm>
#include <map>
#include <set>

#include "cli/sweep/text.h"
#include "toolchain/assembly/spelling.h"

namespace smx::sweep {
namespace {

// The axes that all share, and then the variant's own, with that of `best_of` last.
std::vector<Axis> axes_of(const Description& description, const Variant& variant) {
  std::vector<Axis> axes;
  for (const Axis& shared : description.axes) {
    const Axis* own = find_axis(variant.axes, shared.key);
    if (own == nullptr) {
      axes.push_back(shared);
    } else if (shared.values.size() > 1 && shared.values != own->values) {
      throw Error("{}: {} already has several values, at {}", own->place, own->key, shared.place);
    }
  }
  axes.insert(axes.end(), variant.axes.begin(), variant.axes.end());
  std::stable_partition(axes.begin(), axes.end(),
                        [&](const Axis& axis) { return axis.key != variant.best_of; });
  return axes;
}

void check_size(const Description& description) {
  double configurations = 0;  // The product may be past any integer.
  for (const Variant& variant : description.variants) {
    double product = 1;
    for (const Axis& axis : axes_of(description, variant)) {
      product *= static_cast<double>(axis.values.size());
      std::set<std::string_view> seen;
      for (const std::string& value : axis.values) {
        if (!seen.insert(value).second)
          throw Error("{}: {} has the value {} twice", axis.place, axis.key, value);
      }
    }
    configurations += product;
    const double points =
        configurations * static_cast<double>(description.programs.size() * description.gpus.size());
    if (points > kMaxPoints) {
      throw Error("a sweep may have at most {} points, and this one has {:.0f} or more", kMaxPoints,
                  points);
    }
  }
}

std::vector<Gpu> load_gpus(const Description& description) {
  std::vector<Gpu> gpus;
  std::set<std::string> names;
  for (const Given& gpu : description.gpus) {
    const std::string source =
        gpu.text.ends_with(".toml") ? (description.home / gpu.text).string() : gpu.text;
    gpus.push_back({source, at_place(gpu.place, [&] { return load_settings(source, {}); })});
    if (!names.insert(gpus.back().settings.name).second)
      throw Error("{}: two GPUs are called '{}'", gpu.place, gpus.back().settings.name);
  }
  return gpus;
}

// `values` has one for each axis, but may leave out that of `best_of`.
std::string label_of(const Variant& variant, const std::vector<Axis>& axes,
                     const std::vector<std::string>& values) {
  std::vector<std::string> parts;
  if (!variant.name.empty()) parts.push_back(variant.name);
  for (size_t i = 0; i < values.size(); ++i) {
    if (axes[i].values.size() > 1) parts.push_back(fmt::format("{}={}", axes[i].key, values[i]));
  }
  return parts.empty() ? "default" : joined(parts, " ");
}

void add_variant(Grid& grid, const Description& description, const Variant& variant) {
  const std::vector<Axis> axes = axes_of(description, variant);
  const bool takes_best = !variant.best_of.empty();
  std::vector<size_t> choices(axes.size());
  for (bool more = true; more;) {
    Configuration configuration;
    std::vector<std::string> values;
    for (size_t i = 0; i < axes.size(); ++i) {
      values.push_back(axes[i].values[choices[i]]);
      configuration.values.emplace_back(axes[i].key, values.back());
      configuration.changes +=
          fmt::format("{}{}={}", i == 0 ? "" : ",", axes[i].key, axes[i].anchored(values.back()));
    }
    configuration.variant = variant.name;
    configuration.label = label_of(variant, axes, values);
    if (takes_best) values.pop_back();
    if (!takes_best || choices.back() == 0) {
      grid.columns.push_back({label_of(variant, axes, values), grid.configurations.size(),
                              takes_best ? axes.back().values.size() : 1, variant.best_of});
    }
    configuration.column = grid.columns.size() - 1;
    grid.configurations.push_back(std::move(configuration));
    more = false;
    for (size_t i = axes.size(); i-- > 0 && !more;) {
      choices[i] = (choices[i] + 1) % axes[i].values.size();
      more = choices[i] != 0;
    }
  }
}

// The coordinates that the user's baseline fixes. A column keeps its own for the rest.
struct Selector {
  std::optional<std::string> variant;
  std::map<std::string, std::string> values;
};

Selector parse_baseline(Grid& grid, const Description& description) {
  Selector selector;
  std::vector<std::string> gpus;
  std::vector<std::string> variants;
  for (const Gpu& gpu : grid.gpus) gpus.push_back(gpu.settings.name);
  for (const Variant& variant : description.variants) {
    if (!variant.name.empty()) variants.push_back(variant.name);
  }
  for (const std::string_view piece : split(description.baseline.text, ",")) {
    const std::string_view part = trimmed(piece);
    const auto gpu = std::ranges::find(gpus, part);
    bool is_new = true;
    if (const size_t equals = part.find('='); equals != std::string_view::npos) {
      is_new =
          selector.values.emplace(trimmed(part.substr(0, equals)), trimmed(part.substr(equals + 1)))
              .second;
    } else if (std::ranges::count(variants, part) > 0) {
      is_new = !std::exchange(selector.variant, part);
    } else if (gpu != gpus.end()) {
      is_new = !std::exchange(grid.baseline_gpu, gpu - gpus.begin());
    } else {
      gpus.insert(gpus.end(), variants.begin(), variants.end());
      throw Error("'{}' is not KEY=VALUE, nor one of this sweep's GPUs and variants: {}", part,
                  joined(gpus, ", "));
    }
    if (!is_new) throw Error("'{}' makes the same choice a second time", part);
  }
  return selector;
}

void choose_baselines(Grid& grid, const Description& description) {
  const Selector selector = parse_baseline(grid, description);
  std::map<std::string, size_t> by_label;
  for (size_t i = 0; i < grid.columns.size(); ++i) by_label[grid.columns[i].label] = i;
  std::map<std::string, std::pair<const Variant*, std::vector<Axis>>> variants;
  for (const Variant& variant : description.variants)
    variants[variant.name] = {&variant, axes_of(description, variant)};

  for (Column& column : grid.columns) {
    const Configuration& own = grid.configurations[column.first];
    const auto& [variant, axes] = variants.at(selector.variant.value_or(own.variant));
    for (const auto& [key, value] : selector.values) {
      const Axis* axis = find_axis(axes, key);
      if (axis == nullptr || key == variant->best_of ||
          std::ranges::count(axis->values, value) == 0) {
        throw Error("no column of {} has {}={}",
                    variant->name.empty() ? "this sweep" : "the variant " + variant->name, key,
                    value);
      }
    }
    std::vector<std::string> values;
    for (const Axis& axis : axes) {
      if (axis.key == variant->best_of) continue;
      std::string value = axis.values.front();
      if (variant->name == own.variant || find_axis(variant->axes, axis.key) == nullptr) {
        for (const auto& [key, own_value] : own.values) value = key == axis.key ? own_value : value;
      }
      values.push_back(selector.values.contains(axis.key) ? selector.values.at(axis.key) : value);
    }
    const auto found = by_label.find(label_of(*variant, axes, values));
    if (found == by_label.end()) throw Error("no column is the baseline of {}", column.label);
    column.baseline = found->second;
  }
  grid.baseline_label = description.baseline.text;
}

}  // namespace

Settings Grid::settings(size_t gpu, size_t configuration) const {
  Settings result = gpus[gpu].settings;
  for (const std::string_view change : split(configurations[configuration].changes, ",")) {
    const size_t equals = change.find('=');
    if (!change.empty())
      change_setting(result, change.substr(0, equals), change.substr(equals + 1));
  }
  return result;
}

Grid make_grid(const Description& description) {
  check_size(description);
  Grid grid;
  grid.gpus = load_gpus(description);
  grid.programs = description.programs;
  for (const Variant& variant : description.variants) add_variant(grid, description, variant);
  for (size_t gpu = 0; gpu < grid.gpus.size(); ++gpu) {
    for (size_t i = 0; i < grid.configurations.size(); ++i) {
      at_place(
          fmt::format("{} with {}", grid.gpus[gpu].settings.name, grid.configurations[i].changes),
          [&] { check_settings(grid.settings(gpu, i)); });
    }
  }

  if (!description.baseline.text.empty()) {
    at_place(description.baseline.place, [&] { choose_baselines(grid, description); });
  } else if (grid.columns.size() == 1) {
    grid.baseline_gpu = 0;
    grid.baseline_label = grid.gpus.front().settings.name;
  } else {
    grid.baseline_label = grid.columns.front().label;
  }
  return grid;
}

}  // namespace smx::sweep
