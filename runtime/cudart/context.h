// The runtime's state, and the frame around every call: one lock, CUDA's error codes, and an exit
// status that is non-zero after a failure even if the program ignored it.
//
// All streams run in one order, that of the calls, and each call does its work before it returns.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "runtime/cudart/abi.h"
#include "runtime/cudart/registry.h"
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

struct EventState {
  bool timed = true;
  std::optional<uint64_t> cycle;  // Of its latest record.
};

// What cudaDeviceReset discards.
struct Resources {
  std::set<uint64_t> allocations;
  std::set<Stream> streams;
  std::map<Event, EventState> events;
  std::set<uint64_t> textures;
  std::map<int, size_t> limits;
  Preferences preferences;
  Status lasting_error = Status::Success;  // After a fault, every call on the device returns it.
};

struct Context {
  Device& device;
  Registry& registry;
  Resources resources;
  std::set<void*> host_allocations;
  uintptr_t next_handle = 16;  // CUDA's own streams have the lowest numbers.

  void check_stream(Stream stream) const;
};

using CallBody = std::function<void(Context&)>;

// Run the body of an API function, and turn what it throws into a status. The first call builds
// the model. A `query` still works after a fault. In a `launch_call` even a BadCall fails the run.
Status call(const CallBody& body, const char* function = __builtin_FUNCTION());
Status query(const CallBody& body, const char* function = __builtin_FUNCTION());
Status launch_call(const CallBody& body, const char* function = __builtin_FUNCTION());

// For registration, which comes before main and builds no model.
void with_registry(const std::function<void(Registry&)>& body);

// The calling thread's last error.
Status& last_error();

// Says why the run has failed, and lets the program go on.
void fail_run(std::string_view message);
// Says why, and ends the process.
[[noreturn]] void abandon_run(std::string_view message);

// Where an API function puts a result.
template <typename T>
T& result(T* pointer) {
  if (pointer == nullptr) throw BadCall(Status::InvalidValue, "a pointer for the result is null");
  return *pointer;
}

}  // namespace smx::cuda
