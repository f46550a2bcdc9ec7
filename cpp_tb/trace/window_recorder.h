// Records the chosen SM in the chosen cycles, for the waveform and the exports.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "cpp_tb/plugin/entry.h"
#include "cpp_tb/trace/pipeline.h"
#include "cpp_tb/trace/waveform.h"
#include "sc_models/observer.h"
#include "sc_models/trace_window.h"

namespace smx::trace {

// Whatever reaches its limit ends there.
struct Limits {
  size_t file_bytes = size_t{64} << 20;  // Of a waveform, and of an issue trace.
  uint64_t wave_cycles = 100'000;
  size_t konata_instructions = 100'000;
};

struct TraceRequest {
  TraceWindow window{};
  std::optional<unsigned> warp{};  // The one slot that the exports show.
  bool wave = false;
  bool issue_trace = false;
  bool konata = false;
  bool timeline = false;
  size_t diagram_rows = 0;
  Limits limits{};
};

// The models of one SM. `twin` is the SystemC SM in lock-step, and `wires` a traced RTL.
struct TappedSm {
  std::unique_ptr<SmModel> model{};
  Tap* tap = nullptr;
  Tap* twin = nullptr;
  RtlSm* wires = nullptr;
};

struct Recording {
  // The window, once the SM has had a warp of the kernel, in the run's cycles.
  std::optional<uint64_t> origin{};
  uint64_t first = kNever;
  uint64_t last = kNever;

  std::optional<Waveform> waveform{};
  std::string issue_trace{};
  Pipeline pipeline{};
  // The first cycle that each has lost to its limit.
  std::optional<uint64_t> waveform_cut{};
  std::optional<uint64_t> issue_trace_cut{};
  std::optional<uint64_t> pipeline_cut{};
};

class WindowRecorder {
 public:
  WindowRecorder(const Settings& settings, const TraceRequest& request, const CodeBook& code);

  void start_warp(uint64_t cycle, unsigned slot, const WarpSeat& seat, bool of_kernel);
  void end_kernel(uint64_t cycle) { kernel_end_ = cycle; }
  const SmOutputs& step(TappedSm& sm, const SmInputs& inputs);
  void reset();

  Recording& recording() { return recording_; }

 private:
  bool inside(uint64_t cycle) const {
    return cycle >= recording_.first && cycle <= std::min(recording_.last, kernel_end_);
  }
  bool waves(uint64_t cycle) const {
    return request_.wave && inside(cycle) && !recording_.waveform_cut;
  }
  bool follows_pipeline(uint64_t cycle) const;
  const SmOutputs& record_step(TappedSm& sm, const SmInputs& inputs);
  void keep(const TappedSm& sm, uint64_t cycle);
  void keep_pipeline(const Snapshot& now);

  const TraceRequest& request_;
  const CodeBook& code_;
  size_t most_instructions_;
  Recording recording_;
  Seats seats_{};
  uint64_t kernel_end_ = kNever;
  uint64_t next_cycle_ = 0;
  bool has_warps_ = false;
  std::string vcd_;
};

}  // namespace smx::trace
