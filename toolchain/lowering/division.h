// Division and roots, for which the machine has only estimates.
#pragma once

#include "toolchain/ir/builder.h"

namespace smx::ptx {

Number magnitude(Builder& b, Number integer);

// The quotient, rounded toward zero, or the remainder. Either is all ones if `divisor` is zero.
Number divide_integers(Builder& b, Number dividend, Number divisor, bool is_signed, bool remainder);

// These are correctly rounded, for every operand. `flush` is Flush or nothing.
Number divide_floats(Builder& b, Number dividend, Number divisor, Round round, Modifiers flush);
Number square_root(Builder& b, Number x, Round round, Modifiers flush);

// In FP64, to about one unit in the last place.
Number reciprocal_root(Builder& b, Number x);

}  // namespace smx::ptx
