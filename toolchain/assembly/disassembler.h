// Machine code to assembly text, which assembles to the same words.
#pragma once

#include <cstdint>
#include <string>

#include "arch/instruction.h"
#include "arch/kernel.h"

namespace smx {

// One instruction that lies at `pc`. The label of PC 12 is L12.
std::string disassemble(const Instruction& instruction, uint32_t pc);

// A whole kernel with its resources and literals. Comments give each PC and source line.
std::string disassemble(const KernelImage& kernel);

}  // namespace smx
