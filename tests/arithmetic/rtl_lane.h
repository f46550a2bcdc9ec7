// The RTL's lane functions, Verilated, as a model that trials can run on.
#pragma once

#include "tests/arithmetic/trial.h"

namespace smx::test {

// Fills every input bit that the instruction does not use with noise.
LaneOutputs rtl_lane(const LaneInputs& in);

}  // namespace smx::test
