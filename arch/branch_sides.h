// For dual-path execution: how far the taken side of an if-else may run beside the other.
//
// That is up to the first place where other lanes may come in. So lanes meet exactly where they
// would with one path at a time, and a program needs no change.
#pragma once

#include <cstdint>
#include <vector>

namespace smx {

// A branch over more instructions does not split, and a longer side is cut short.
constexpr unsigned kMaxSideLength = 2048;

// The same code, with Instruction::side_length set in each BRA that may split its warp.
std::vector<uint64_t> with_branch_sides(std::vector<uint64_t> code);

}  // namespace smx
