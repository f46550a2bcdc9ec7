// smx run. An assembly file runs in this process. A CUDA program runs as a child, with our
// libcudart in place of NVIDIA's, and the model inside it.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "arch/host/files.h"
#include "cli/commands.h"
#include "cli/compile_cache.h"
#include "cli/executable.h"
#include "runtime/console.h"
#include "runtime/interrupt.h"
#include "runtime/report_options.h"
#include "runtime/run_program.h"
#include "runtime/session.h"
#include "toolchain/assembly/assembler.h"

namespace smx {
namespace {

constexpr size_t kMaxFailuresShown = 10;

// What ended the run is told in any case, so a file that cannot be written is told here.
void finish_early(Session& session, Ending ending) {
  try {
    session.finish(ending);
  } catch (const Error& error) {
    say_error(error.what());
  }
}

ProgramResult run_until_stopped(const Program& program, Session& session) {
  catch_interrupt();
  try {
    return run_program(program, session.device());
  } catch (const KernelFault& fault) {
    finish_early(session, fault.was_asked_for() ? Ending::Stopped : Ending::Failed);
    throw;
  } catch (const Error&) {
    finish_early(session, Ending::Failed);
    throw;
  }
}

int run_assembly(const RunRequest& request, const std::string& path) {
  const Program program = assemble(read_file(path), path);
  Session session(request);
  const ProgramResult result = run_until_stopped(program, session);
  clear_progress();
  if (!program.expectations.empty()) {
    fmt::print("{} values={} {}\n", program.kernel.name, result.values_checked,
               result.failures.empty() ? "PASS" : "FAIL");
  }
  for (size_t i = 0; i < std::min(result.failures.size(), kMaxFailuresShown); ++i)
    say_error(result.failures[i]);
  session.finish(result.failures.empty() ? Ending::Complete : Ending::Failed);
  return result.failures.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

void prepend(const char* variable, const std::string& item) {
  const std::string rest = environment(variable);
  setenv(variable, (rest.empty() ? item : item + ":" + rest).c_str(), 1);
}

void substitute_runtime(const Executable& executable) {
  const std::string folder = library_folder();
  prepend("LD_LIBRARY_PATH", folder);
  if (executable.runtime_library().empty()) return;
  const std::string library = folder + "/" + executable.runtime_library();
  const int descriptor = open(library.c_str(), O_RDONLY | O_CLOEXEC);  // Held until smx ends.
  if (descriptor < 0)
    throw Error("cannot open {}: {}; `make` builds it", library, std::strerror(errno));
  const bool search_finds_it =
      !executable.has_fixed_search_path() && folder.find_first_of(":;$") == std::string::npos;
  if (!search_finds_it) prepend("LD_PRELOAD", descriptor_path(descriptor));
}

void check_driver_calls(const Executable& executable, const std::string& name) {
  if (executable.driver_calls().empty()) return;
  void* driver = dlopen((library_folder() + "/libcuda.so.1").c_str(), RTLD_LAZY);
  for (const std::string& call : executable.driver_calls()) {
    if (driver == nullptr || dlsym(driver, call.c_str()) == nullptr)
      throw Error("{} uses {} of CUDA's driver API, which is not supported", name, call);
  }
}

// `name` is what the user called the program.
int run_executable(const RunRequest& request, const std::string& name, const Command& command) {
  const Executable executable(command.front());
  executable.check_runtime();
  executable.check_ptx();
  check_driver_calls(executable, name);
  substitute_runtime(executable);
  const ScratchFile event_file;
  setenv(kEventFileVariable, event_file.path().c_str(), 1);
  export_request(with_absolute_paths(request));

  const Outcome outcome = run_in_foreground(command);
  const std::string events = read_file(event_file.path());
  const auto happened = [&](RunEvent event) {
    return events.find(static_cast<char>(event)) != std::string::npos;
  };
  if (outcome.signal == SIGINT) end_by_interrupt();
  if (outcome.signal != 0 && outcome.signal != SIGPIPE)
    say_error(fmt::format("{} was ended by a signal: {}", name, strsignal(outcome.signal)));
  if (outcome.status != 0) return outcome.status;
  if (happened(RunEvent::Failed)) return EXIT_FAILURE;
  if (happened(RunEvent::Finished)) return EXIT_SUCCESS;

  const std::string problem =
      happened(RunEvent::Started)
          ? name + " ended without running its exit handlers, so there is no report"
          : name + " made no call to smx's CUDA runtime, so nothing was simulated";
  const bool may_have_bypassed_us =
      executable.runtime_library().empty() && !happened(RunEvent::Started);
  const bool wants_a_file = std::ranges::any_of(kRunOptions, [&](const RunOption& option) {
    return option.writes && !(request.*option.member).empty();
  });
  if (may_have_bypassed_us || wants_a_file) throw Error("{}", problem);
  say_warning(problem);
  return EXIT_SUCCESS;
}

// A file of that name, or else a command in the PATH.
std::string locate_executable(const std::string& program) {
  if (access(program.c_str(), F_OK) != 0) {
    const int reason = errno;
    const Command found =
        program.find('/') == std::string::npos ? find_in_path(program) : Command();
    if (found.empty()) throw Error("cannot run {}: {}", program, std::strerror(reason));
    return found.front();
  }
  if (!is_executable_file(program))
    throw Error("{} is not a .cu file, a .s file or an executable", program);
  return program;
}

}  // namespace

int run_program_command(const RunRequest& request, const std::string& program,
                        const Command& arguments) {
  check_request(request);
  Command as_typed = arguments;
  as_typed.insert(as_typed.begin(), program);
  export_program(as_typed);
  if (is_assembly_file(program)) {
    if (!arguments.empty())
      throw Error("an assembly file takes no arguments, such as '{}'; options go before it",
                  arguments.front());
    return run_assembly(request, program);
  }
  for (const std::string& argument : arguments) {
    for (const RunOption& option : kRunOptions) {
      if (argument.substr(0, argument.find('=')) == option.flag)
        say_warning(fmt::format("{} comes after {}, so it goes to the program and not to smx",
                                option.flag, program));
    }
  }
  Command command{program.ends_with(".cu") ? compile_cached(program, CompileTo::Executable)
                                           : locate_executable(program)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_executable(request, program, command);
}

}  // namespace smx
