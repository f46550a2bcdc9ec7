// What the user asked to sweep, from flags or from a file. A `place` says where, for messages.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "arch/host/process.h"
#include "cli/sweep/command.h"

namespace smx::sweep {

constexpr size_t kMaxPoints = 100'000;

struct Given {
  std::string text;
  std::string place;
};

// A setting, and the values that it takes in turn.
struct Axis {
  std::string key;
  std::vector<std::string> values;
  std::string place;
  std::filesystem::path home;  // Where the path of a policy's file starts.

  // The value as `smx run` takes it in any folder.
  std::string anchored(const std::string& value) const;
  // Takes a value, or a range such as 1..8. Throws Error for one that the setting does not allow.
  void add(std::string_view text);
};

// A named alternative, with settings of its own.
struct Variant {
  std::string name;
  std::vector<Axis> axes;
  std::string best_of;  // The key, if any, of which only the fastest value is compared.
  std::string place;
};

struct Subject {
  std::string name;
  std::string group;
  Command command;
  // The files that it reads. If the user named none, they are guessed from its arguments.
  std::optional<std::vector<std::string>> inputs;
  std::string place;
};

struct Description {
  std::filesystem::path home;  // Relative paths start here.
  std::vector<Subject> programs;
  std::vector<Given> gpus;
  std::vector<Axis> axes;  // Of every variant.
  std::vector<Variant> variants;
  Given baseline;
  Given model{"sc", ""};
  Given max_cycles;
  Given timeout;
};

// `line` is a program and its arguments.
Subject parse_subject(const Given& line, const std::filesystem::path& home);

const Axis* find_axis(const std::vector<Axis>& axes, std::string_view key);

// Each throws Error.
Description read_sweep_file(const std::string& path);
Description describe(const SweepRequest& request);  // Flags go over the file, if there is one.

}  // namespace smx::sweep
