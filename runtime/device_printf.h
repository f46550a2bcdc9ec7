// Formats a kernel's printf, whose format and arguments are in the GPU's memory.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace smx {

// So many bytes from a generic address. A string ends sooner at a zero, which is left out.
struct DeviceRead {
  uint64_t address = 0;
  uint64_t bytes = 0;
  bool is_string = false;

  static DeviceRead string_at(uint64_t address) { return {address, UINT64_MAX, true}; }
  bool operator==(const DeviceRead&) const = default;
};

using DeviceReader = std::function<std::optional<std::string>(DeviceRead)>;

struct Printed {
  std::string text;
  unsigned arguments = 0;
};

// Gives nothing as soon as `read` does. `arguments` is the address of the values, each aligned to
// its size. A conversion that CUDA lacks is printed as it stands. Throws Error for a huge field.
std::optional<Printed> device_printf(uint64_t format, uint64_t arguments, const DeviceReader& read);

}  // namespace smx
