// The life of the run inside a program: its first call, the frame of every call, and its end.
#include <unistd.h>

#include <cfenv>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "runtime/console.h"
#include "runtime/cudart/context.h"
#include "runtime/interrupt.h"
#include "runtime/session.h"

namespace smx::cuda {
namespace {

// A program that ignores errors may wait for ever for a result that will not come.
constexpr unsigned kMaxIgnoredErrors = 10000;

enum class CallKind : uint8_t { Query, Work, Launch };

struct Process {
  RuntimeLock lock;
  Registry registry;
  std::unique_ptr<Session> session;
  std::unique_ptr<Context> context;
  pid_t owner = 0;
  bool failed = false;
  bool stopped = false;  // By the user, so that the statistics still hold.
  bool ended = false;
  std::string last_failure;
  unsigned ignored_errors = 0;
};

// The models compute with the host's floats, so the program's own rounding mode or flushing of
// subnormals, which -ffast-math turns on, must not reach them.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&programs_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&programs_); }

 private:
  std::fenv_t programs_;
};

// Never destroyed, since a program's own destructors may still call the runtime.
Process& process() {
  static auto* const instance = new Process;
  return *instance;
}

// Threads that wait in a call leave it with an error.
void close_context(Context& context) {
  context.is_ending = true;
  context.pacer.close();
  context.resources.lasting_error = Status::CudartUnloading;
}

// Writes the reports and closes the waveform. The context stays, for threads that still wait in it.
void close_run(Process& state) {
  state.ended = true;
  if (!state.session) return;
  close_context(*state.context);
  state.context->services.flush();
  try {
    state.session->set_repeatable(state.context->pacer.is_repeatable());
    state.session->finish(state.stopped  ? Ending::Stopped
                          : state.failed ? Ending::Failed
                                         : Ending::Complete);
  } catch (const std::exception& error) {
    fail_run(error.what());
  }
  state.session.reset();
  post(RunEvent::Finished);
}

// Runs the GPU's work to its end, or until it is stopped, but no callback and nothing behind one.
void finish_last_work(Context& context) {
  close_context(context);
  context.simulate(Pace::HostWaits, [] { return false; });
}

void end_run(int exit_status, void* /*argument*/) {
  Process& state = process();
  if (getpid() != state.owner) return;  // A forked child has no report to give.
  std::unique_lock guard(state.lock);
  if (!std::exchange(state.ended, true)) finish_last_work(*state.context);
  close_run(state);
  if (stop_requested() && !state.context->was_left_waiting) end_by_interrupt();
  // A thread that waits for the exiting callback must not go on, and exit with another status.
  if (Pacer::is_in_callback()) state.lock.lock();
  guard.unlock();
  // Called from an exit handler, glibc's exit runs the handlers that are left, with the new status.
  if (state.failed && exit_status % 256 == 0) std::exit(EXIT_FAILURE);
}

// A running kernel notices Ctrl-C as soon as it is simulated.
void on_interrupt() {
  Process& state = process();
  state.lock.lock();
  if (!state.ended) {
    finish_last_work(*state.context);
    state.stopped = !state.failed;
    fail_run("interrupted while no kernel was running");
    close_run(state);
  }
  end_by_interrupt();
}

void begin_run(Process& state) {
  post(RunEvent::Started);
  try {
    state.session = std::make_unique<Session>(request_from_environment(),
                                              [&state] { state.context->on_progress(); });
  } catch (const std::exception& error) {
    abandon_run(error.what());
  }
  // NOLINTNEXTLINE(modernize-make-unique): it cannot build an aggregate on every compiler.
  state.context.reset(new Context{state.session->device(), state.registry, state.lock});
  state.owner = getpid();
  // Registered after the model is built, so that it runs before the model's libraries shut down.
  on_exit(end_run, nullptr);
  catch_interrupt(on_interrupt);
}

Status run_body(const CallBody& body, Context& context, const char* function, CallKind kind) {
  try {
    body(context);
    return Status::Success;
  } catch (const QuietStatus& quiet) {
    return quiet.status;
  } catch (const BadCall& error) {
    const auto tell = kind == CallKind::Launch ? fail_run : say_warning;
    tell(fmt::format("{}: {}", function, error.what()));
    return error.status();
  } catch (const LaunchError& error) {
    fail_run(error.what());
    return launch_status(error.kind());
  } catch (const Error& error) {  // GPU code that smx cannot load.
    fail_run(error.what());
    return context.resources.lasting_error = Status::InvalidPtx;
  } catch (const std::exception& error) {
    abandon_run(fmt::format("{}: {}", function, error.what()));
  }
}

Status enter(const CallBody& body, const char* function, CallKind kind) {
  Process& state = process();
  const std::lock_guard guard(state.lock);
  if (state.context && state.context->device_caller != nullptr) {
    body(*state.context);
    return Status::Success;
  }
  if (state.ended) return last_error() = Status::CudartUnloading;
  if (Pacer::is_in_callback()) {
    say_warning(fmt::format("{}: a stream's callback may not call CUDA", function));
    return last_error() = Status::NotPermitted;
  }
  const DefaultFloatEnvironment float_environment;
  if (!state.context) begin_run(state);
  Context& context = *state.context;
  context.pacer.enter_call();
  context.pass_call_time();
  Status status =
      kind != CallKind::Query || state.ended ? context.resources.lasting_error : Status::Success;
  if (status == Status::Success) status = run_body(body, context, function, kind);
  context.pacer.leave_call(!state.ended &&
                           (context.memory().host_window_is_open() || !context.registered.empty()));
  if (status == Status::Success || status == Status::NotReady) return status;
  if (state.failed && ++state.ignored_errors == kMaxIgnoredErrors) {
    abandon_run(fmt::format("stopping the program, which has gone on through {} failed calls",
                            kMaxIgnoredErrors));
  }
  return last_error() = status;
}

}  // namespace

Status launch_status(LaunchError::Kind kind) {
  switch (kind) {
    case LaunchError::Kind::SharedMemory:
      return Status::InvalidValue;
    case LaunchError::Kind::Resources:
      return Status::LaunchOutOfResources;
    case LaunchError::Kind::TooManyBlocks:
      return Status::CooperativeLaunchTooLarge;
    default:
      return Status::InvalidConfiguration;
  }
}

Status call(const CallBody& body, const char* function) {
  return enter(body, function, CallKind::Work);
}
Status query(const CallBody& body, const char* function) {
  return enter(body, function, CallKind::Query);
}
Status launch_call(const CallBody& body, const char* function) {
  return enter(body, function, CallKind::Launch);
}

void with_registry(const std::function<void(Registry&)>& body) {
  const std::lock_guard guard(process().lock);
  body(process().registry);
}

Status& last_error() {
  thread_local Status status = Status::Success;
  return status;
}

Status take_last_error() {
  if (last_error() == Status::Success) return Status::Success;
  Process& state = process();
  const std::lock_guard guard(state.lock);
  const bool lasts = state.context && state.context->resources.lasting_error == last_error();
  return lasts ? last_error() : std::exchange(last_error(), Status::Success);
}

void fail_run(std::string_view message) {
  Process& state = process();
  const std::lock_guard guard(state.lock);
  if (message != state.last_failure) say_error(message);
  if (!state.failed) post(RunEvent::Failed);
  state.last_failure = message;
  state.failed = true;
}

void abandon_run(std::string_view message) {
  process().lock.lock();  // No other thread gets into the runtime again.
  process().ended = true;
  if (process().session) {
    close_context(*process().context);
    process().context->services.flush();
  }
  fail_run(message);
  std::exit(EXIT_FAILURE);
}

void refuse(std::string_view what) { abandon_run(fmt::format("{} is not supported", what)); }

void stop_run(const KernelFault& why) {
  Process& state = process();
  if (state.context->was_left_waiting)
    return say_warning("the program ended while a kernel was still waiting for it");
  state.stopped = !state.failed;
  fail_run(why.what());
  if (state.ended) return;
  close_run(state);
  if (why.kind() == KernelFault::Kind::Interrupted) end_by_interrupt();
  std::exit(EXIT_FAILURE);
}

}  // namespace smx::cuda
