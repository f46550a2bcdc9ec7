// --report: one page that tells why each kernel takes its time. docs/report.md describes it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/recorder.h"
#include "sc_models/trace_window.h"

namespace smx::profiler {

constexpr size_t kMostPageBytes = size_t{9} << 20;

struct PageRequest {
  std::string path;
  std::string baseline;      // The summary of an earlier page to compare with, if any.
  std::string program;       // With its arguments, as a shell takes them.
  std::string run_for_wave;  // It lacks only the window's options and the program.
  std::string view_wave;
  TraceWindow window;
  bool keeps_to_sm = false;
};

std::unique_ptr<Recorder> make_html_report(PageRequest request, const Settings& settings);

// The JSON of a page's "summary", "detail" or "baseline". It is empty if the page has none.
std::string_view data_in(std::string_view page, std::string_view name);

// The summary of the page at `path`. Throws Error if that is not a report in today's format.
std::string read_baseline(const std::string& path);

}  // namespace smx::profiler
