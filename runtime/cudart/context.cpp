#include "runtime/cudart/context.h"

#include <unistd.h>

#include <cfenv>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/console.h"
#include "runtime/session.h"

namespace smx::cuda {
namespace {

// A program that ignores errors may wait for ever for a result that will not come.
constexpr unsigned kMaxIgnoredErrors = 10000;
constexpr uintptr_t kLastBuiltInStream = 2;

enum class CallKind : uint8_t { Query, Work, Launch };

struct Process {
  std::recursive_mutex lock;
  Registry registry;
  std::unique_ptr<Session> session;
  std::unique_ptr<Context> context;
  pid_t owner = 0;
  bool failed = false;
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

void end_run(int exit_status, void* /*argument*/) {
  Process& state = process();
  if (getpid() != state.owner) return;  // A forked child has no report to give.
  std::unique_lock guard(state.lock);
  state.ended = true;
  try {
    if (!state.failed) state.session->report();
  } catch (const std::exception& error) {
    fail_run(error.what());
  }
  state.context.reset();
  state.session.reset();
  post(RunEvent::Finished);
  guard.unlock();
  // Called from an exit handler, glibc's exit runs the handlers that are left, with the new status.
  if (state.failed && exit_status % 256 == 0) std::exit(EXIT_FAILURE);
}

void begin_run(Process& state) {
  post(RunEvent::Started);
  try {
    state.session = std::make_unique<Session>(request_from_environment());
  } catch (const std::exception& error) {
    state.ended = true;
    abandon_run(error.what());
  }
  state.context =
      std::make_unique<Context>(Context{state.session->device(), state.registry, {}, {}});
  state.owner = getpid();
  // Registered after the model is built, so that it runs before the model's libraries shut down.
  on_exit(end_run, nullptr);
}

Status run_body(const CallBody& body, Context& context, const char* function, CallKind kind) {
  try {
    body(context);
    return Status::Success;
  } catch (const BadCall& error) {
    const auto tell = kind == CallKind::Launch ? fail_run : say_warning;
    tell(fmt::format("{}: {}", function, error.what()));
    return error.status();
  } catch (const LaunchError& error) {
    fail_run(error.what());
    if (error.kind() == LaunchError::Kind::SharedMemory) return Status::InvalidValue;
    return error.kind() == LaunchError::Kind::Resources ? Status::LaunchOutOfResources
                                                        : Status::InvalidConfiguration;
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
  if (state.ended) return last_error() = Status::CudartUnloading;
  const DefaultFloatEnvironment float_environment;
  if (!state.context) begin_run(state);
  Status status =
      kind != CallKind::Query ? state.context->resources.lasting_error : Status::Success;
  if (status == Status::Success) status = run_body(body, *state.context, function, kind);
  if (status == Status::Success) return status;
  if (state.failed && ++state.ignored_errors == kMaxIgnoredErrors) {
    abandon_run(fmt::format("stopping the program, which has gone on through {} failed calls",
                            kMaxIgnoredErrors));
  }
  return last_error() = status;
}

}  // namespace

void Context::check_stream(Stream stream) const {
  if (static_cast<uintptr_t>(stream) > kLastBuiltInStream && !resources.streams.contains(stream)) {
    throw BadCall(Status::InvalidResourceHandle, "the stream was never created, or is destroyed");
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
  fail_run(message);
  std::exit(EXIT_FAILURE);
}

}  // namespace smx::cuda
