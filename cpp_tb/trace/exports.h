// The instructions of a window, as text for Konata, for a terminal, and for grep.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cpp_tb/trace/code_book.h"
#include "cpp_tb/trace/pipeline.h"

namespace smx::trace {

// These two take instructions in order of issue, and at least one.
std::string konata_log(std::vector<const Life*> lives, const CodeBook& code);
// Of the scheduler that issued first.
std::string pipeline_diagram(std::vector<const Life*> lives, const CodeBook& code, unsigned sm,
                             size_t most_rows);

// A line for each instruction that issues in this cycle.
std::string issue_lines(const Snapshot& now, const Seats& seats, const CodeBook& code, unsigned sm);

}  // namespace smx::trace
