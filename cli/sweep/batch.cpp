#include "cli/sweep/batch.h"

#include <algorithm>

#include "arch/host/files.h"
#include "cli/commands.h"
#include "cli/compile_cache.h"
#include "cli/executable.h"
#include "cli/sweep/text.h"
#include "cpp_tb/rtl_plugin.h"
#include "runtime/console.h"
#include "runtime/session.h"
#include "sc_models/sm/user_policy.h"
#include "toolchain/assembly/assembler.h"
#include "toolchain/assembly/spelling.h"

namespace smx::sweep {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxTimeout = 100'000'000;

// What the points of one program share.
struct Prepared {
  Point point;
  std::string identity;
};

uint64_t timeout_of(const Description& description) {
  const Given& timeout = description.timeout;
  return timeout.place.empty() ? 0 : whole_number(timeout.place, timeout.text, 1, kMaxTimeout);
}

bool is_source(const std::string& path) { return path.ends_with(".cu") || is_assembly_file(path); }

// A file of that name, or else a command in the PATH.
std::string locate(const Subject& program, const fs::path& home) {
  const std::string& name = program.command.front();
  std::error_code error;
  if (fs::is_regular_file(home / name, error)) return home / name;
  const Command found = name.find('/') == std::string::npos ? find_in_path(name) : Command();
  if (!found.empty()) return fs::absolute(found.front());
  throw Error(
      "there is no program '{}'; a program and its arguments are one word, as in "
      "'kernels/sgemm.cu 128'",
      name);
}

void check_program(const Subject& program, const fs::path& home) {
  const std::string path = locate(program, home);
  if (is_assembly_file(path)) {
    if (program.command.size() > 1) throw Error("an assembly file takes no arguments");
    assemble(read_file(path), path);
  } else if (!is_source(path)) {
    if (!is_executable_file(path))
      throw Error("{} is not a .cu file, a .s file or an executable", path);
    const Executable executable(path);
    executable.check_runtime();
    executable.check_ptx();
    if (executable.runtime_library().empty() && !program.inputs) {
      throw Error(
          "{} is not itself a CUDA program, so name the programs and files that it uses, "
          "with `inputs` or --input: a change to them must not go unseen",
          path);
    }
  }
  for (const std::string& word : program.inputs ? Command() : program.command) {
    const fs::path named = word.substr(word.find('=') + 1);
    std::error_code error;
    if (named.is_absolute() && fs::is_directory(named, error)) {
      throw Error(
          "{} is a folder, so name the files that the program reads, with `inputs` or "
          "--input: a change to them must not go unseen",
          named.string());
    }
  }
  for (const std::string& input : program.inputs.value_or(Command())) {
    std::error_code error;
    if (input.empty() || !fs::exists(home / input, error))
      throw Error("there is no input '{}'", input);
  }
}

// The arguments that name a file, whole or after an equals sign.
std::vector<std::string> guess_inputs(const Subject& program, const fs::path& home) {
  std::vector<std::string> inputs;
  for (size_t i = 1; i < program.command.size(); ++i) {
    const std::string& word = program.command[i];
    for (const std::string& path : {word, word.substr(word.find('=') + 1)}) {
      std::error_code error;
      if (!fs::is_regular_file(home / path, error)) continue;
      inputs.push_back(path);
      break;
    }
  }
  return inputs;
}

// The shared libraries that a program loads, but for the system's and the CUDA stand-ins.
std::vector<std::string> own_libraries(const std::string& program) {
  const Command ldd = find_in_path("ldd");
  if (ldd.empty()) throw Error("there is no ldd, to list the libraries of {}", program);
  const ScratchFile list;
  run_command({ldd.front(), program}, {list.descriptor(), list.descriptor()});
  const std::string text = read_file(list.path());
  std::vector<std::string> libraries;
  for (const std::string_view line : split(text, "\n")) {
    const size_t address = line.rfind(" (0x");
    if (address == std::string_view::npos || trimmed(line).starts_with("libcuda")) continue;
    const std::string_view path = trimmed(split(line.substr(0, address), " => ").back());
    if (path.find('/') != std::string_view::npos && !path.starts_with("/lib") &&
        !path.starts_with("/usr/lib")) {
      libraries.push_back(fs::absolute(path));
    }
  }
  return libraries;
}

bool holds_program(const std::string& path, const std::string& digest) {
  try {
    return digest_of_program(path) == digest;
  } catch (const Error&) {
    return false;  // It is missing or torn.
  }
}

// The copy is safe from a later edit of the source, and on a file system that a cluster shares.
std::string compile_into(const std::string& source, const std::string& folder) {
  const std::string compiled = compile_cached(source, CompileTo::Executable);
  const std::string digest = digest_of_program(compiled);
  std::string copy = fmt::format("{}/{}-{}", folder, fs::path(source).stem().string(), digest);
  if (!holds_program(copy, digest)) write_file(copy, read_file(compiled));
  fs::permissions(copy, fs::status(compiled).permissions());
  return copy;
}

Prepared prepare(const Subject& program, const std::string& program_folder, Batch& batch) {
  Prepared prepared;
  Point& point = prepared.point;
  const fs::path home = batch.home;
  const std::string path = locate(program, home);
  point.program = program.command;
  point.program.front() = path.ends_with(".cu") ? compile_into(path, program_folder) : path;
  point.watched = {point.program.front()};
  batch.files.add(point.program.front());

  const auto note = [&](std::string_view kind, const std::string& text) {
    prepared.identity += fmt::format("{} {} {}\n", kind, text.size(), text);
  };
  note("program", digest_of_program(point.program.front()));
  for (size_t i = 1; i < program.command.size(); ++i) note("argument", program.command[i]);
  if (!is_source(path)) {
    note("called", fs::path(path).filename());
    for (const std::string& library : own_libraries(path))
      note("library", batch.files.add(point.watched.emplace_back(library)));
  }
  for (const std::string& input : program.inputs.value_or(guess_inputs(program, home))) {
    const fs::path from_home =
        fs::weakly_canonical(program_folder).lexically_relative(fs::weakly_canonical(home / input));
    if (*from_home.begin() != "..")
      throw Error("the input '{}' holds the folder of results, which keeps changing", input);
    note("input", input);
    note("holds", batch.files.add(point.watched.emplace_back(home / input)));
    if (fs::path(input).is_relative()) point.inputs.push_back(input);
  }
  return prepared;
}

// The command, and the libraries that hold the models.
std::vector<std::string> simulator_files(const std::string& smx) {
  std::vector<std::string> files{smx};
  for (const char* name : {"libcudart.so.12", "libcudart.so.13", "libcuda.so.1"})
    files.push_back(fmt::format("{}/{}", library_folder(), name));
  return files;
}

// A user's policy is built into the cache, under a digest of its sources.
Prepared prepare_policy(const std::string& file, Batch& batch) {
  Prepared prepared;
  const fs::path library = sm::build_user_policy(file);
  prepared.identity = library.filename();
  batch.files.add(prepared.point.watched.emplace_back(file));  // It may be a link.
  const std::string sources = read_file(library.string() + ".sources");
  for (const std::string_view source : split(trimmed(sources), "\n"))
    prepared.identity += batch.files.add(prepared.point.watched.emplace_back(source));
  return prepared;
}

// What the points of one GPU and configuration share.
Prepared prepare(const Grid& grid, size_t gpu, size_t configuration, Batch& batch,
                 std::map<std::string, Prepared>& policies) {
  const Settings settings = grid.settings(gpu, configuration);
  Prepared prepared;
  if (settings.policy == SchedulerPolicy::User) {
    const std::string& file = settings.policy_file;
    if (!policies.contains(file)) policies[file] = prepare_policy(file, batch);
    prepared = policies[file];
  }
  Point& point = prepared.point;
  point.gpu = grid.gpus[gpu].source;
  point.changes = grid.configurations[configuration].changes;
  if (point.gpu.ends_with(".toml")) batch.files.add(point.watched.emplace_back(point.gpu));
  prepared.identity += settings.name + "\n";  // A program can ask for it.
  for (const SettingRow& row : setting_rows(settings)) prepared.identity += row.value + "\n";
  if (batch.model == "sc") return prepared;

  const fs::path plugin = find_rtl_plugin(settings, false, library_folder());
  if (!fs::exists(plugin)) throw Error("there is no RTL model; `make` builds it");
  if (plugin.parent_path() == library_folder()) {
    prepared.identity += batch.files.add(point.watched.emplace_back(plugin));
  } else {
    prepared.identity += point.cached_rtl = plugin.filename();
  }
  return prepared;
}

}  // namespace

void check_batch(const Description& description) {
  const Given& model = description.model;
  if (model.text != "sc" && model.text != "rtl" && model.text != "cosim") {
    throw Error("{}: '{}' is not sc, rtl or cosim, which are the models with times to compare",
                model.place, model.text);
  }
  if (!description.max_cycles.place.empty())
    whole_number(description.max_cycles.place, description.max_cycles.text, 1, INT64_MAX);
  timeout_of(description);
  for (const Subject& program : description.programs)
    at_place(program.place, [&] { check_program(program, description.home); });
}

Batch make_batch(const Description& description, const Grid& grid,
                 const std::string& program_folder) {
  Batch batch;
  batch.smx = fs::canonical("/proc/self/exe");
  batch.home = description.home;
  batch.model = description.model.text;
  batch.max_cycles = description.max_cycles.text;
  batch.timeout = timeout_of(description);
  const std::vector<std::string> simulator = simulator_files(batch.smx);
  std::string shared = fmt::format("{}\n{}\n", batch.model, batch.max_cycles);
  for (const std::string& file : simulator) shared += batch.files.add(file);

  std::vector<Prepared> programs;
  programs.reserve(grid.programs.size());
  for (const Subject& program : grid.programs) {
    show_status(fmt::format("preparing {:.50}", printable(program.name)));
    programs.push_back(prepare(program, program_folder, batch));
  }
  std::map<std::string, Prepared> policies;
  batch.points.resize(grid.points());
  for (size_t gpu = 0; gpu < grid.gpus.size(); ++gpu) {
    for (size_t configuration = 0; configuration < grid.configurations.size(); ++configuration) {
      const Prepared machine = prepare(grid, gpu, configuration, batch, policies);
      for (size_t index = 0; index < programs.size(); ++index) {
        const Prepared& program = programs[index];
        Point& point = batch.points[grid.point(gpu, index, configuration)] = machine.point;
        point.key = digest_of_text(shared + program.identity + machine.identity);
        point.title =
            fmt::format("{} on {} with {}", grid.programs[index].name, grid.gpus[gpu].settings.name,
                        grid.configurations[configuration].label);
        point.program = program.point.program;
        point.inputs = program.point.inputs;
        for (const auto* files : {&simulator, &program.point.watched})
          point.watched.insert(point.watched.end(), files->begin(), files->end());
      }
    }
  }
  return batch;
}

void check_unchanged(Batch& batch, const Point& point) {
  batch.files.check(point.watched);
  if (point.cached_rtl.empty()) return;
  RunRequest request;
  request.gpu = point.gpu;
  request.set = point.changes;
  if (find_rtl_plugin(settings_for(request), false, library_folder()).filename() !=
      point.cached_rtl)
    throw Error("the RTL or its tools changed during the sweep; run the sweep again");
}

}  // namespace smx::sweep
