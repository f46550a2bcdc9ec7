// For directed tests: assemble a text, run it on a device and check its .expect lines.
// A test that includes this links smx_program.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/run_program.h"
#include "toolchain/assembly/assembler.h"

namespace smx::test {

struct AssemblyRun {
  std::vector<Program::Buffer> buffers;  // After the run.
  KernelStatistics kernel;               // Of this launch.

  template <typename T = uint32_t>
  std::vector<T> values(std::string_view name) const {
    for (const Program::Buffer& buffer : buffers) {
      if (buffer.name != name) continue;
      std::vector<T> out(buffer.data.size() / sizeof(T));
      std::memcpy(out.data(), buffer.data.data(), out.size() * sizeof(T));
      return out;
    }
    throw Error("the program has no buffer '{}'", name);
  }
};

// Each .expect line that does not hold fails the running test.
inline AssemblyRun run_assembly(Device& device, std::string_view text) {
  ProgramResult result = run_program(assemble(text, "test.s"), device);
  for (const std::string& failure : result.failures) ADD_FAILURE() << failure;
  return {std::move(result.buffers), device.statistics().kernels.back()};
}

}  // namespace smx::test
