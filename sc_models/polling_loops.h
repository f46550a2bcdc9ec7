// Finds the loops in which a kernel waits for memory to change.
#pragma once

#include <vector>

#include "arch/instruction.h"

namespace smx {

// A read that sees other SMs' writes, and the host's: a volatile load or an atomic.
bool reads_afresh(const Instruction& instruction);

// Whether any loop holds such a read.
bool has_polling_loop(const std::vector<Instruction>& code);

// Marks the instructions of loops that only wait. They store nothing new, read no clock, and carry
// no register from one pass to the next, so only another thread's write can end them. A grid that
// runs nothing else is in deadlock.
std::vector<bool> find_waiting_loops(const std::vector<Instruction>& code);

}  // namespace smx
