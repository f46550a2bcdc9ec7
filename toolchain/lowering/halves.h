// FP16 arithmetic, which the machine does in FP32.
#pragma once

#include "toolchain/lowering/site.h"

namespace smx::ptx {

// The low 16 bits of each are the operands.
Word add_halves(Builder& b, Word x, Word y);

// An .f16 operand, or one half of an .f16x2, as FP32.
Word read_half(Site& s, size_t index, bool is_pair, unsigned half, bool flush);

}  // namespace smx::ptx
