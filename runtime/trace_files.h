// Writes the waveform and the exports that a run asked for, and that of a lock-step difference.
#pragma once

#include <string>
#include <string_view>

#include "cpp_tb/trace/tracer.h"
#include "runtime/perfetto.h"
#include "runtime/recorder.h"
#include "runtime/run_request.h"

namespace smx {

class TraceFiles final : public Recorder {
 public:
  TraceFiles(RunRequest request, const Settings& settings);

  trace::Tracer& tracer() { return tracer_; }

  SmObserver* sm(unsigned number) override { return tracer_.sm(number); }
  void start_grid(const ManagedGrid& grid) override { tracer_.start_grid(grid); }
  void end_grid(const ManagedGrid& grid) override { tracer_.end_grid(grid); }
  void start_block(const PlacedBlock& block, uint64_t cycle) override;
  void end_block(const PlacedBlock& block, uint64_t cycle, bool suspended) override;
  void finish(const Report& report, Ending ending) override;

 private:
  PerfettoTimeline::Part timeline_part();
  std::string why_empty(const Report& report, bool needs_sm = true);
  void write_waveform(const Report& report);
  void write_issue_trace(const Report& report);
  void write_konata(const Report& report);
  void print_diagram(const Report& report);
  void write_timeline(const Report& report);
  void write_difference(const Report& report);

  RunRequest request_;
  trace::Tracer tracer_;
  PerfettoTimeline timeline_;
  Ending ending_ = Ending::Complete;
};

}  // namespace smx
