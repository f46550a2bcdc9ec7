// Each executor is compiled once for each kind of vector unit that the host may have. They all give
// the same bits.
#pragma once

#include "arch/execute.h"

namespace smx {

// A host that has one of these has the earlier ones too.
enum class HostVectors : uint8_t { Portable, Avx2, Avx512 };

HostVectors widest_host_vectors();

// The plain executor_for() uses the widest.
Executor executor_for(const Instruction& instruction, HostVectors vectors);

}  // namespace smx
