// The options of the HTML report, and what it must know to give commands that repeat the run.
#pragma once

#include "arch/host/process.h"
#include "runtime/profiler/page/html_report.h"
#include "runtime/run_request.h"

namespace smx {

// Tells the runtime, in whichever process it ends up, what the user ran and in which folder.
// Without that it takes its own process.
void export_program(const Command& program);

// Throws Error for a bad option, a page that cannot be written, or a baseline that is not one.
profiler::PageRequest parse_report(const RunRequest& request, const Settings& settings);

}  // namespace smx
