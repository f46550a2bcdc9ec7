#include "cli/sweep/description.h"

#include <algorithm>
#include <map>
#include <set>

#include "arch/host/files.h"
#include "arch/nearest_name.h"
#include "arch/settings.h"
#include "cli/sweep/text.h"
#include "toolchain/assembly/spelling.h"

namespace smx::sweep {
namespace {

namespace fs = std::filesystem;

// As in `a=1,2,b=3`: a piece with an equals sign starts the next setting.
std::vector<Axis> parse_axes(const std::vector<std::string>& flags) {
  std::vector<Axis> axes;
  for (const std::string& flag : flags) {
    const std::string place = "--set " + flag;
    const size_t before = axes.size();
    for (std::string_view piece : split(flag, ",")) {
      if (const size_t equals = piece.find('='); equals != std::string_view::npos) {
        const std::string key(trimmed(piece.substr(0, equals)));
        if (find_axis(axes, key) != nullptr)
          throw Error("{}: {} is set twice; give all its values at once, with commas", place, key);
        axes.push_back({key, {}, place, fs::current_path()});
        piece.remove_prefix(equals + 1);
      }
      if (axes.size() == before)
        throw Error("{}: expected KEY=VALUE,VALUE,..., such as sm.count=1,2,4", place);
      axes.back().add(piece);
    }
  }
  return axes;
}

// It replaces that setting wherever the file has it, or else applies to every variant.
void override_axis(Description& description, const Axis& axis) {
  const auto replace_in = [&](std::vector<Axis>& axes) {
    const auto found = std::ranges::find(axes, axis.key, &Axis::key);
    if (found != axes.end()) *found = axis;
    return found != axes.end();
  };
  if (replace_in(description.axes)) {
    for (Variant& variant : description.variants) {
      if (variant.best_of != axis.key)
        std::erase_if(variant.axes, [&](const Axis& own) { return own.key == axis.key; });
      replace_in(variant.axes);
    }
    return;
  }
  bool replaced = false;
  for (Variant& variant : description.variants) replaced |= replace_in(variant.axes);
  if (!replaced) description.axes.push_back(axis);
}

// A program is called by its file's stem and its arguments, or in full if that is not enough.
void name_programs(std::vector<Subject>& programs) {
  const auto short_name = [](Command command) {
    command.front() = fs::path(command.front()).stem();
    return joined(command, " ");
  };
  std::map<std::string, size_t> uses;
  for (const Subject& program : programs)
    ++uses[program.name.empty() ? short_name(program.command) : program.name];
  std::set<std::string> names;
  for (Subject& program : programs) {
    if (program.name.empty()) {
      program.name = short_name(program.command);
      if (uses[program.name] > 1) program.name = joined(program.command, " ");
    }
    if (!names.insert(program.name).second)
      throw Error("{}: the program '{}' is there twice", program.place, program.name);
  }
}

void keep_only(Description& description, const std::vector<std::string>& flags) {
  std::vector<std::string> known;
  for (const Subject& program : description.programs) {
    known.push_back(program.name);
    if (!program.group.empty()) known.push_back(program.group);
  }
  for (const Variant& variant : description.variants) known.push_back(variant.name);
  std::set<std::string, std::less<>> wanted;
  const auto is_known = [&](std::string_view name) { return std::ranges::count(known, name) > 0; };
  for (const std::string& flag : flags) {
    for (const std::string_view name :
         is_known(flag) ? std::vector<std::string_view>{flag} : split(flag, ",")) {
      if (!is_known(name)) {
        throw Error("--only: there is no program, group or variant '{}'; the nearest is '{}'", name,
                    nearest_name(name, known));
      }
      wanted.emplace(name);
    }
  }

  const auto other_program = [&](const Subject& program) {
    return !wanted.contains(program.name) && !wanted.contains(program.group);
  };
  if (!std::ranges::all_of(description.programs, other_program))
    std::erase_if(description.programs, other_program);

  const auto other_variant = [&](const Variant& variant) { return !wanted.contains(variant.name); };
  if (std::ranges::all_of(description.variants, other_variant)) return;
  if (description.baseline.text.empty()) wanted.insert(description.variants.front().name);
  for (const std::string_view part : split(description.baseline.text, ","))
    wanted.emplace(trimmed(part));
  std::erase_if(description.variants, other_variant);
}

}  // namespace

std::string Axis::anchored(const std::string& value) const {
  return value.ends_with(".cpp") ? (home / value).string() : value;
}

void Axis::add(std::string_view text) {
  text = trimmed(text);
  const auto add_one = [&](std::string_view value) {
    Settings settings;
    at_place(place, [&] { change_setting(settings, key, value); });
    const std::string file = anchored(values.emplace_back(value));
    if (settings.policy != SchedulerPolicy::User) return;
    at_place(place, [&] { read_file(file); });
    if (file.find(',') != std::string::npos)
      throw Error("{}: the path of a policy may have no comma, and {} has", place, file);
  };
  const size_t dots = text.find("..");
  if (dots == std::string_view::npos || text.ends_with(".cpp")) return add_one(text);
  const uint64_t first = whole_number(place, text.substr(0, dots), 0, UINT32_MAX);
  const uint64_t last = whole_number(place, text.substr(dots + 2), first, UINT32_MAX);
  if (values.size() + (last - first) >= kMaxPoints)
    throw Error("{}: a sweep may have at most {} points", place, kMaxPoints);
  for (uint64_t value = first; value <= last; ++value) add_one(std::to_string(value));
}

const Axis* find_axis(const std::vector<Axis>& axes, std::string_view key) {
  const auto found = std::ranges::find(axes, key, &Axis::key);
  return found == axes.end() ? nullptr : &*found;
}

Subject parse_subject(const Given& line, const fs::path& home) {
  Subject program;
  program.place = line.place;
  std::error_code ignored;
  // A path with blanks needs no quotes when it stands alone.
  program.command = fs::is_regular_file(home / line.text, ignored)
                        ? Command{line.text}
                        : at_place(line.place, [&] { return split_words(line.text); });
  if (program.command.empty()) throw Error("{}: a program's command is empty", line.place);
  return program;
}

Description describe(const SweepRequest& request) {
  Description description;
  const auto is_file = [](const std::string& word) {
    std::error_code ignored;
    return word.ends_with(".toml") &&
           (word.find(' ') == std::string::npos || fs::exists(word, ignored));
  };
  if (const auto file = std::ranges::find_if(request.subjects, is_file);
      file != request.subjects.end()) {
    if (request.subjects.size() > 1)
      throw Error("give one sweep file, such as {}, or else programs, but not both", *file);
    description = read_sweep_file(*file);
  } else {
    description.home = fs::current_path();
    for (const std::string& line : request.subjects)
      description.programs.push_back(parse_subject({line, "PROGRAM"}, description.home));
  }
  name_programs(description.programs);

  // Paths in flags start at the working folder, and not at the file's.
  const auto anchored = [&](const std::string& path) -> std::string {
    if (fs::path(path).is_absolute()) return path;
    return (fs::current_path() / path).lexically_proximate(description.home);
  };
  for (Subject& program : description.programs) {
    for (const std::string& input : request.inputs) {
      if (!program.inputs) program.inputs.emplace();
      program.inputs->push_back(anchored(input));
    }
  }
  if (!request.gpus.empty()) description.gpus.clear();
  for (const std::string& flag : request.gpus) {
    for (const std::string_view part : split(flag, ",")) {
      const std::string gpu(trimmed(part));
      description.gpus.push_back({gpu.ends_with(".toml") ? anchored(gpu) : gpu, "--gpu"});
    }
  }
  if (description.gpus.empty()) description.gpus.push_back({Settings().name, ""});
  for (const Axis& axis : parse_axes(request.sets)) override_axis(description, axis);
  if (!request.baseline.empty()) description.baseline = {request.baseline, "--baseline"};
  if (!request.model.empty()) description.model = {request.model, "--model"};
  if (!request.max_cycles.empty()) description.max_cycles = {request.max_cycles, "--max-cycles"};
  if (!request.timeout.empty()) description.timeout = {request.timeout, "--timeout"};
  keep_only(description, request.only);
  if (description.variants.empty()) description.variants.emplace_back();
  return description;
}

}  // namespace smx::sweep
