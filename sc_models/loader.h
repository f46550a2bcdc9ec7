// Checks a kernel's machine code, and copies it and its literals into device memory.
#pragma once

#include <cstdint>
#include <string>

#include "sc_models/device.h"

namespace smx {

// Throws Error if the code names a register or a constant bank that the kernel lacks.
LoadedKernel load_kernel(KernelImage image, uint64_t user_constants, const Settings& settings,
                         DeviceMemory& memory);

// The size of an instruction's constant operand, or 0 if it has none.
unsigned constant_operand_bytes(const Instruction& instruction);

// Where a kernel's instruction came from, such as "saxpy.cu:7 (saxpy.ptx:31)".
std::string describe_line(const KernelImage& image, uint32_t index);

}  // namespace smx
