// The options that choose a window of a run, and the waveform and exports to make of it.
#pragma once

#include <string>

#include "arch/host/process.h"
#include "cpp_tb/trace/window_recorder.h"
#include "runtime/run_request.h"

namespace smx {

// These two throw Error for a bad option. The second also does for a file that cannot be written.
TraceWindow parse_window(const RunRequest& request, const Settings& settings);
trace::TraceRequest parse_traces(const RunRequest& request, const Settings& settings);

std::string view_file_of(const std::string& wave_file);
Command gtkwave_command(const std::string& wave_file);

}  // namespace smx
