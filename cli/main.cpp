// The smx command line.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

#include "arch/error.h"
#include "arch/settings.h"
#include "cli/commands.h"
#include "cli/sweep/command.h"
#include "runtime/console.h"
#include "runtime/interrupt.h"
#include "runtime/profiler/glossary.h"

namespace smx {
namespace {

constexpr int kUsageStatus = 2;

std::string settings_help() {
  std::string text = "Presets:";
  for (const std::string& name : preset_names()) text += " " + name;
  text += "\n\nSettings, with the k40's values:";
  for (const SettingRow& row : setting_rows(Settings())) {
    text +=
        fmt::format("\n  {:<34} {}\n      {}", row.key + "=" + row.value, row.allowed, row.meaning);
  }
  return text;
}

// How many of the words are ours. Those after `nvcc`, or after `run`'s PROGRAM, pass on untouched.
size_t own_words(const Command& words) {
  if (words.empty()) return 0;
  if (words.front() == "nvcc") return 1;
  if (words.front() != "run") return words.size();
  size_t next = 1;
  while (next < words.size() && words[next].starts_with('-')) {
    const bool value_follows = std::ranges::any_of(
        kRunOptions, [&](const RunOption& option) { return words[next] == option.flag; });
    next += value_follows ? 2 : 1;
  }
  return std::min(next + 1, words.size());
}

// All of them, or only those that choose the GPU.
void add_run_options(CLI::App& run, RunRequest& request, bool only_gpu = false) {
  const RunRequest defaults;
  for (const RunOption& option : kRunOptions) {
    if (only_gpu && option.member != &RunRequest::gpu && option.member != &RunRequest::set)
      continue;
    std::string& field = request.*option.member;
    const bool accumulates = option.member == &RunRequest::set;
    const auto take = [&field, accumulates](const std::string& value) {
      if (value.empty()) throw CLI::ValidationError("the value is empty");
      field = accumulates && !field.empty() ? fmt::format("{},{}", field, value) : value;
    };
    run.add_option(option.flag, option.meaning)
        ->type_name(option.value)
        ->default_str(defaults.*option.member)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each(take);
  }
}

void add_plan_options(CLI::App& plan, PlanRequest& request) {
  const auto add = [&](const char* name, const char* value, std::string& field,
                       const char* meaning) {
    return plan.add_option(name, field, meaning)
        ->type_name(value)
        ->check([](const std::string& text) { return text.empty() ? "the value is empty" : ""; });
  };
  auto* file =
      add("FILE", "", request.file, "A .cu, .ptx or .s file, or an executable, with the kernel");
  add("--kernel", "NAME", request.kernel, "Which kernel, if the file has several")->needs(file);
  add("--elements", "N", request.elements, "The problem's size, up to 1e15")->required();
  add("--threads", "N", request.threads, "Try only this block size, and not every multiple of 32");
  add("--registers", "N", request.registers, "Of a thread, in place of the kernel's");
  add("--shared", "BYTES", request.shared, "Shared memory of a block, added to the kernel's");
  add("--thread-shared", "BYTES", request.thread_shared,
      "More shared memory, for each of its threads");
}

void add_sweep_options(CLI::App& sweep, SweepRequest& request) {
  const auto add = [&](const char* name, const char* value, auto& field, const char* meaning) {
    return sweep.add_option(name, field, meaning)
        ->type_name(value)
        ->allow_extra_args(false)
        ->check([](const std::string& text) { return text.empty() ? "the value is empty" : ""; });
  };
  add("PROGRAM", "", request.subjects,
      "One FILE.toml, or programs, each with its arguments as one word: 'sgemm.cu 128'")
      ->allow_extra_args()
      ->required();
  add("--gpu", "GPU,...", request.gpus, "Presets, or FILE.toml");
  add("--set", "KEY=VALUE,...", request.sets,
      "A setting and its values, as in 1,2,8..12; repeatable");
  add("--baseline", "CHOICE,...", request.baseline,
      "KEY=VALUE, a variant or a GPU; by default the first of the settings");
  add("--only", "NAME,...", request.only, "Only these programs, groups or variants");
  add("--input", "PATH", request.inputs, "A file or folder that the programs read; repeatable");
  add("--model", "MODEL", request.model, "sc (the default), rtl or cosim");
  add("--max-cycles", "N", request.max_cycles, "Fail a point after N cycles");
  add("--timeout", "SECONDS", request.timeout, "Fail a point after that much of the host's time");
  add("--out", "FOLDER", request.out, "For the results; FILE-results or sweep-results by default");
  add("--jobs", "N", request.jobs, "Points or Slurm tasks at once; by default one for each core");
  sweep.add_flag("--dry-run", request.dry_run, "Check and list the points, and run none");
  auto* slurm = sweep.add_flag("--slurm", request.slurm, "Run the points as a Slurm job array");
  add("--sbatch", "OPTIONS", request.sbatch_options, "As in --sbatch='--time=10 -p short'")
      ->needs(slurm);
  add("--array-size", "N", request.array_size, "The most tasks in the array; 1000 by default")
      ->needs(slurm);
  sweep.add_flag("--detach", request.detach, "Do not wait for the job")->needs(slurm);
}

int dispatch(const Command& words) {
  CLI::App app("smx runs CUDA programs on a model of NVIDIA's Kepler SM.", "smx");
  app.set_version_flag("--version", "smx " SMX_VERSION);
  app.require_subcommand(0, 1);
  app.footer([] { return "`smx run --help` lists the options of a run.\n\n" + settings_help(); });

  RunRequest request = request_from_environment();
  std::string file;
  CLI::App& run =
      *app.add_subcommand("run", "Run a program on a model, and report on standard error");
  add_run_options(run, request);
  run.add_option("PROGRAM", file,
                 "A .cu file, a .s file or an executable; the words after it are its arguments")
      ->required()
      ->type_name("");
  run.footer(settings_help);
  const CLI::App& nvcc =
      *app.add_subcommand("nvcc", "Stand in for nvcc, and build programs that run on smx");
  CLI::App& disasm = *app.add_subcommand("disasm", "Print the machine code of a file's kernels");
  disasm.add_option("FILE", file, "A .cu, .ptx or .s file, or an executable")
      ->required()
      ->type_name("");
  disasm.footer("");
  PlanRequest plan_request;
  CLI::App& plan =
      *app.add_subcommand("plan", "Show occupancy by block size, and recommend a grid");
  add_plan_options(plan, plan_request);
  add_run_options(plan, request, true);
  plan.footer("");
  SweepRequest sweep_request;
  CLI::App& sweep =
      *app.add_subcommand("sweep", "Run programs under many settings, and compare their speeds");
  add_sweep_options(sweep, sweep_request);
  sweep.footer("`smx --help` lists the settings, and docs/sweep.md describes the file.");
  CLI::App& sweep_task = *app.add_subcommand("sweep-task")->group("");  // For Slurm to run.
  sweep_task.add_option("FOLDER", file)->required();
  CLI::App& counters = *app.add_subcommand("counters", "Define every counter, with its unit");
  counters.footer("");

  const auto passed_on = words.begin() + own_words(words);
  try {
    app.parse(Command(std::make_reverse_iterator(passed_on), words.rend()));
  } catch (const CLI::Success& request_for_text) {
    return app.exit(request_for_text);
  } catch (const CLI::ParseError& error) {
    const char* command = run.parsed()     ? "run "
                          : plan.parsed()  ? "plan "
                          : sweep.parsed() ? "sweep "
                                           : "";
    say_error(fmt::format("{}; see `smx {}--help`", error.what(), command));
    return kUsageStatus;
  }
  if (run.parsed()) return run_program_command(request, file, Command(passed_on, words.end()));
  if (nvcc.parsed()) return nvcc_command(Command(passed_on, words.end()));
  if (disasm.parsed()) return disasm_command(file);
  if (plan.parsed()) return plan_command(plan_request, request);
  if (sweep.parsed()) return sweep_command(sweep_request);
  if (sweep_task.parsed()) return sweep_task_command(file);
  if (counters.parsed()) {
    fmt::print("{}", profiler::glossary_markdown());
    return EXIT_SUCCESS;
  }
  say_error("give a command: run, nvcc, disasm, plan, sweep or counters; see `smx --help`");
  return kUsageStatus;
}

}  // namespace
}  // namespace smx

int main(int argc, char** argv) {
  try {
    const int status = smx::dispatch(smx::Command(argv + 1, argv + argc));
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw smx::Error("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    smx::say_error(error.what());
    if (smx::stop_requested()) smx::end_by_interrupt();
    return EXIT_FAILURE;
  }
}
