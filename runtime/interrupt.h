// Ctrl-C. The first asks the run to stop and leave valid files; another, a second or more later,
// ends the process at once.
#pragma once

#include <atomic>

namespace smx {

// Set by Ctrl-C. The models watch it.
std::atomic<bool>& stop_requested();

// Does nothing if the program handles or ignores SIGINT itself. `then` runs on a thread of its own.
void catch_interrupt(void (*then)() = nullptr);

// Ends the process by SIGINT, so that a shell's loop around it ends too.
[[noreturn]] void end_by_interrupt();

}  // namespace smx
