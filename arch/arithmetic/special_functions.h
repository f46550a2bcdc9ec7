// MUFU: approximate functions, by quadratic interpolation in integers.
#pragma once

#include <cstdint>

#include "arch/isa.h"

namespace smx::arithmetic {

// The operand and result are FP32, or for the 64H forms the upper words of doubles, which are
// always flushed.
uint32_t special_function(Function function, uint32_t operand, bool flush);

}  // namespace smx::arithmetic
