// The host's side of printf, assert, malloc and free in device code (arch/service.h).
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/device_printf.h"
#include "sc_models/device.h"

namespace smx {

class Services {
 public:
  explicit Services(DeviceMemory& memory) : memory_(memory) {}

  // A ServiceHandler. Throws Error for a bad call.
  uint64_t exchange(const ServiceCaller& caller, uint64_t word);

  // As on a GPU, printed text waits until the host synchronizes. But none is ever lost.
  void flush();
  // Forgets the calls that a kernel's fault cut short.
  void drop_calls() { calls_.clear(); }

  void set_heap_bytes(uint64_t bytes) { heap_limit_ = bytes; }
  void free_heap();

 private:
  // Bytes that the thread has loaded for us, or is loading.
  struct Fetch {
    DeviceRead what;
    std::string bytes;
  };
  struct Call {
    std::vector<uint64_t> words;  // The service, then its arguments.
    std::vector<Fetch> fetches;
    bool fetching = false;
  };

  // These give nothing while the call needs more bytes from its thread.
  std::optional<std::string> read(Call& call, DeviceRead what);
  std::optional<uint64_t> finish(Call& call, const ServiceCaller& caller);
  std::optional<uint64_t> print(Call& call);
  std::optional<uint64_t> report_assertion(Call& call, const ServiceCaller& caller);

  uint64_t allocate(uint64_t bytes);
  void free(uint64_t address);

  DeviceMemory& memory_;
  std::map<uint64_t, Call> calls_;  // By slot.
  std::string printed_;
  std::map<uint64_t, uint64_t> heap_;  // Address to size.
  uint64_t heap_used_ = 0;
  uint64_t heap_limit_ = 0;
};

}  // namespace smx
