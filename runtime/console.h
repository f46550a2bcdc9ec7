// All that smx says goes to standard error, since standard output belongs to the user's program.
#pragma once

#include <cstdint>
#include <string_view>

namespace smx {

void say(std::string_view text);
void say_error(std::string_view message);
void say_warning(std::string_view message);  // Only the first few of a run are shown.

// On a terminal, one line that rewrites itself a few times a second.
void show_progress(std::string_view kernel, uint64_t blocks_done, uint64_t blocks);
void show_status(std::string_view text);  // The same line, with any short text.
void clear_progress();

}  // namespace smx
