// The CSV and JSON forms of the results.
#include <algorithm>

#include "cli/sweep/outputs.h"
#include "cli/sweep/text.h"

namespace smx::sweep {
namespace {

// Calls `action(gpu, program, index)` for each of `count` indices.
template <typename Action>
void for_each_place(const Grid& grid, size_t count, const Action& action) {
  for (size_t gpu = 0; gpu < grid.gpus.size(); ++gpu) {
    for (size_t program = 0; program < grid.programs.size(); ++program) {
      for (size_t index = 0; index < count; ++index) action(gpu, program, index);
    }
  }
}

// Calls `action(gpu, group, column, means)`.
template <typename Action>
void for_each_mean(const Comparison& comparison, const Action& action) {
  for (size_t gpu = 0; gpu < comparison.grid().gpus.size(); ++gpu) {
    for (const Group& group : comparison.groups()) {
      for (size_t column = 0; column < comparison.grid().columns.size(); ++column)
        action(gpu, group, column, comparison.means(gpu, group, column));
    }
  }
}

std::string ratio_text(std::optional<double> ratio, const char* absent) {
  return ratio ? fmt::format("{:.6g}", *ratio) : absent;
}

std::optional<double> one_mean(const std::optional<Means>& means, size_t kind) {
  return means ? std::optional(means->at(kind)) : std::nullopt;
}

std::vector<std::string> swept_keys(const Grid& grid) {
  std::vector<std::string> keys;
  for (const Column& column : grid.columns) {
    for (const auto& [key, value] : grid.configurations[column.first].values) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
  return keys;
}

// For each GPU and configuration, the values of `keys` as cells, each after a comma.
std::vector<std::string> setting_cells(const Grid& grid, const std::vector<std::string>& keys) {
  std::vector<std::string> cells;
  for (const Gpu& gpu : grid.gpus) {
    const std::vector<SettingRow> own = setting_rows(gpu.settings);
    for (const Configuration& configuration : grid.configurations) {
      std::string& text = cells.emplace_back();
      for (const std::string& key : keys) {
        const auto set = std::ranges::find_if(configuration.values,
                                              [&](const auto& pair) { return pair.first == key; });
        text += ',';
        text += csv_text(set != configuration.values.end()
                             ? set->second
                             : std::ranges::find(own, key, &SettingRow::key)->value);
      }
    }
  }
  return cells;
}

// Adds an object, on a line of its own, to the JSON array that `text` ends in.
void add_object(std::string& text, const std::string& fields) {
  text.append(text.back() == '[' ? "\n  {" : ",\n  {").append(fields).append("}");
}

}  // namespace

std::string results_csv(const Comparison& comparison) {
  const Grid& grid = comparison.grid();
  const std::vector<std::string> keys = swept_keys(grid);
  const std::vector<std::string> settings = setting_cells(grid, keys);
  std::string text = "program,group,gpu,configuration";
  const auto out = std::back_inserter(text);
  for (const std::string& key : keys) fmt::format_to(out, ",{}", key);
  text += ",status,cause,speedup,microseconds,repeatable,achieved_occupancy";
  for (const CounterInfo& counter : kCounters) fmt::format_to(out, ",{}", counter.key);
  for (const auto& stall : kStalls) fmt::format_to(out, ",stalls.{}", stall.key);
  text += '\n';

  const size_t count = grid.configurations.size();
  for_each_place(grid, count, [&](size_t gpu, size_t program, size_t index) {
    const PointResult& result = comparison.result(gpu, program, index);
    fmt::format_to(out, "{},{},{},{}{},{},{},{}", csv_text(grid.programs[program].name),
                   csv_text(grid.programs[program].group), csv_text(grid.gpus[gpu].settings.name),
                   csv_text(grid.configurations[index].label), settings[gpu * count + index],
                   status_name(result.status), csv_text(result.cause),
                   ratio_text(comparison.speedup(gpu, program, index), ""));
    if (result.status == Status::Ok) {
      fmt::format_to(out, ",{:.4f},{},{:.4f}", comparison.microseconds(gpu, program, index),
                     result.repeatable, result.occupancy);
      for (const CounterInfo& counter : kCounters)
        fmt::format_to(out, ",{}", result.counters.*counter.member);
      for (const uint64_t slots : result.counters.stalls) fmt::format_to(out, ",{}", slots);
    } else {
      text.append(3 + kCounters.size() + kStalls.size(), ',');
    }
    text += '\n';
  });
  return text;
}

std::string speedups_csv(const Comparison& comparison) {
  const Grid& grid = comparison.grid();
  std::string text = "gpu,column,baseline,group,program,mean,speedup,best\n";
  const auto add = [&](size_t gpu, size_t column, const std::string& rest) {
    const Column& own = grid.columns[column];
    std::string baseline = grid.columns[own.baseline].label;
    if (grid.baseline_gpu) baseline += " on " + grid.gpus[*grid.baseline_gpu].settings.name;
    text += fmt::format("{},{},{},{}\n", csv_text(grid.gpus[gpu].settings.name),
                        csv_text(own.label), csv_text(baseline), rest);
  };
  for_each_place(grid, grid.columns.size(), [&](size_t gpu, size_t program, size_t column) {
    add(gpu, column,
        fmt::format("{},{},,{},{}", csv_text(grid.programs[program].group),
                    csv_text(grid.programs[program].name),
                    ratio_text(comparison.cell(gpu, program, column).speedup, ""),
                    csv_text(comparison.best_value(gpu, program, column))));
  });
  for_each_mean(comparison, [&](size_t gpu, const Group& group, size_t column, const auto& means) {
    for (size_t kind = 0; kind < kMeanNames.size(); ++kind) {
      add(gpu, column,
          fmt::format("{},,{},{},", csv_text(group.name), kMeanNames[kind],
                      ratio_text(one_mean(means, kind), "")));
    }
  });
  return text;
}

std::string results_json(const Comparison& comparison, const Batch& batch) {
  const Grid& grid = comparison.grid();
  const auto gpu_name = [&](size_t gpu) { return json_text(grid.gpus[gpu].settings.name); };
  std::string text = fmt::format(R"({{"format":{},"model":"{}","baseline":{},"points":[)",
                                 kStoreFormat, batch.model, json_text(grid.baseline_label));
  for_each_place(grid, grid.configurations.size(), [&](size_t gpu, size_t program, size_t index) {
    const Configuration& configuration = grid.configurations[index];
    const Subject& subject = grid.programs[program];
    std::vector<std::string> words;
    std::vector<std::string> settings;
    for (const std::string& word : subject.command) words.push_back(json_text(word));
    for (const auto& [key, value] : configuration.values) {
      // Numbers and switches are JSON as they stand.
      const bool is_number = value.find_first_not_of("0123456789") == std::string::npos;
      const bool is_switch = value == "true" || value == "false";
      settings.push_back(fmt::format(R"("{}":{})", key,
                                     is_number   ? std::to_string(std::stoull(value))
                                     : is_switch ? value
                                                 : json_text(value)));
    }
    const PointResult& result = comparison.result(gpu, program, index);
    const std::string time = result.status != Status::Ok
                                 ? "null"
                                 : fmt::format("{}", comparison.microseconds(gpu, program, index));
    add_object(
        text,
        fmt::format(R"("program":{},"group":{},"command":[{}],"gpu":{},"configuration":{},)"
                    R"("column":{},"settings":{{{}}},"key":"{}","speedup":{},"microseconds":{},{})",
                    json_text(subject.name), json_text(subject.group), joined(words, ","),
                    gpu_name(gpu), json_text(configuration.label),
                    json_text(grid.columns[configuration.column].label), joined(settings, ","),
                    batch.points[grid.point(gpu, program, index)].key,
                    ratio_text(comparison.speedup(gpu, program, index), "null"), time,
                    json_fields(result)));
  });
  text += "\n],\"means\":[";
  for_each_mean(comparison, [&](size_t gpu, const Group& group, size_t column, const auto& means) {
    std::string fields = fmt::format(R"("gpu":{},"column":{},"group":{})", gpu_name(gpu),
                                     json_text(grid.columns[column].label), json_text(group.name));
    for (size_t kind = 0; kind < kMeanNames.size(); ++kind)
      fields +=
          fmt::format(R"(,"{}":{})", kMeanNames[kind], ratio_text(one_mean(means, kind), "null"));
    add_object(text, fields);
  });
  return text + "\n]}\n";
}

}  // namespace smx::sweep
