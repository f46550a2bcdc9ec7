// Runs an assembled program on a device, and checks the output that it expects.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sc_models/device.h"
#include "toolchain/assembly/program.h"

namespace smx {

struct ProgramResult {
  std::vector<Program::Buffer> buffers;  // As the kernel left them.
  uint64_t values_checked = 0;
  std::vector<std::string> failures;  // One for each .expect line that does not hold.
};

// Throws what Device::launch and Device::synchronize throw.
ProgramResult run_program(const Program& program, Device& device);

}  // namespace smx
