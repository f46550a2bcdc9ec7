// Seeded random assembly programs, rich in hazards, pairs, conflicts, divergence and barriers.
#pragma once

#include <string>

namespace smx::test {

// The program has no race, so its buffers end up the same however it is scheduled.
std::string random_program(unsigned seed, unsigned max_threads);

}  // namespace smx::test
