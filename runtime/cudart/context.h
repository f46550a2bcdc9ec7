// The runtime's state, and the frame around every call: one lock, CUDA's error codes, and an exit
// status that is non-zero after a failure even if the program ignored it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "runtime/cudart/abi.h"
#include "runtime/cudart/arrays.h"
#include "runtime/cudart/registered_memory.h"
#include "runtime/cudart/registry.h"
#include "runtime/cudart/work_queue.h"
#include "runtime/services.h"
#include "sc_models/device.h"

namespace smx::cuda {

// A call that real CUDA refuses too. The program gets the code, and the user a warning.
class BadCall : public Error {
 public:
  template <typename... Args>
  BadCall(Status status, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

// Ends a call with a status that needs no message.
struct QuietStatus {
  Status status;
};

struct EventState {
  bool timed = true;
  uint64_t work = 0;                // The number of its latest record in the queue.
  std::shared_ptr<uint64_t> cycle;  // Which that record sets.
};

// cudaMemoryType.
enum class MemoryKind : int { Unregistered, Pinned, Device, Managed };  // NOLINT(*-enum-size)

struct Allocated {
  MemoryKind kind = MemoryKind::Unregistered;
  unsigned flags = 0;
};

// cudaLimit. Those of device-side launches are only kept.
enum Limit : uint8_t { kStackLimit, kPrintfLimit, kHeapLimit, kDepthLimit, kLaunchLimit, kLimits };

// What cudaDeviceReset discards.
struct Resources {
  std::map<uint64_t, Allocated> allocations;
  std::map<Stream, unsigned> streams;  // With their flags.
  std::map<Event, EventState> events;
  std::map<ArrayHandle, Array> arrays;
  std::map<uint64_t, TextureObject> textures;         // Surfaces too.
  std::map<const void*, TextureDescriptor> bindings;  // Of references.
  std::array<size_t, kLimits> limits{1024, 1 << 20, 8 << 20, 2, 2048};
  unsigned device_flags = 0;
  Preferences preferences;
  Status lasting_error = Status::Success;  // After a fault, every call on the device returns it.
};

// The kernel that is being simulated.
struct RunningKernel {
  bool may_wait_for_program = false;
  uint64_t polls_before = 0;
};

struct Context {
  Device& device;
  Registry& registry;
  WorkQueue& queue;
  Services services{device.memory()};
  RegisteredMemory registered{device.memory()};
  Resources resources{};
  uintptr_t next_handle = 16;  // CUDA's own streams have the lowest numbers.
  std::optional<RunningKernel> running{};
  bool is_repeatable = true;

  DeviceMemory& memory() { return device.memory(); }

  // These throw BadCall.
  void check_stream(Stream stream) const;
  const Array& array(ArrayHandle handle, bool mipmapped = false) const;
  std::byte* device_bytes(uint64_t address, uint64_t count);

  // Queues work, which a fault before it cancels.
  void submit(WorkQueue::Work work, bool may_wait_for_program = false);
  void submit_callback(std::function<void(Status)> callback);
  // Waits for the work with that number, or for all, and shows what kernels printed. After a fault
  // it ends the call.
  void finish_work(std::optional<uint64_t> number = std::nullopt);
};

using CallBody = std::function<void(Context&)>;

// Run the body of an API function, and turn what it throws into a status. The first call builds
// the model. A `query` still works after a fault. In a `launch_call` even a BadCall fails the run.
Status call(const CallBody& body, const char* function = __builtin_FUNCTION());
Status query(const CallBody& body, const char* function = __builtin_FUNCTION());
Status launch_call(const CallBody& body, const char* function = __builtin_FUNCTION());

// For registration, which comes before main and builds no model.
void with_registry(const std::function<void(Registry&)>& body);

// The calling thread's last error. take_last_error() clears it, unless it is a lasting one.
Status& last_error();
Status take_last_error();

// Says why the run has failed, and lets the program go on.
void fail_run(std::string_view message);
// Says why, and ends the process.
[[noreturn]] void abandon_run(std::string_view message);
// The same, for something of CUDA that smx lacks.
[[noreturn]] void refuse(std::string_view what);
// After --max-cycles or Ctrl-C: writes the statistics, and ends the process. It returns if the
// process was ending anyway.
void stop_run(const KernelFault& why);

// Lets the program run if the running kernel waits for it. The models call it often.
void on_kernel_progress(Context& context);
// The work that brings a module's texture references up to date with what they are now.
WorkQueue::Work bound_references(Context& context, const Module* module);

// Checks of arguments, which throw BadCall.
void check_ordinal(int device);
uint64_t allocated(std::optional<uint64_t> address, uint64_t bytes);

// Where an API function puts a result.
template <typename T>
T& result(T* pointer) {
  if (pointer == nullptr) throw BadCall(Status::InvalidValue, "a pointer for the result is null");
  return *pointer;
}

template <typename T>
const T& given(const T* pointer) {
  if (pointer == nullptr) throw BadCall(Status::InvalidValue, "a pointer to an argument is null");
  return *pointer;
}

}  // namespace smx::cuda
