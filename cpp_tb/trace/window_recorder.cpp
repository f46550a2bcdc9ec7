#include "cpp_tb/trace/window_recorder.h"

#include <algorithm>

#include "cpp_tb/trace/exports.h"

namespace smx::trace {
namespace {

// A diagram takes its rows from one scheduler, which may issue less than the others.
constexpr size_t kInstructionsInRow = 32;

}  // namespace

WindowRecorder::WindowRecorder(const Settings& settings, const TraceRequest& request,
                               const CodeBook& code)
    : request_(request),
      code_(code),
      most_instructions_(request.konata ? request.limits.konata_instructions
                                        : request.diagram_rows * kInstructionsInRow) {
  if (request.wave)
    recording_.waveform.emplace(settings, code, request.limits.file_bytes,
                                request.limits.wave_cycles);
}

void WindowRecorder::start_warp(uint64_t cycle, unsigned slot, const WarpSeat& seat,
                                bool of_kernel) {
  seats_[slot] = {seat.grid->history.id, seat.block,
                  of_kernel && request_.warp.value_or(slot) == slot};
  if (!of_kernel || recording_.origin) return;
  recording_.origin = cycle;
  recording_.first = std::max(cycle, request_.window.first.given(cycle));
  recording_.last = request_.window.last.given(cycle);
}

// The chip skips the cycles in which an SM only waits. Running them changes nothing, and keeps the
// waveform's clock going.
const SmOutputs& WindowRecorder::step(TappedSm& sm, const SmInputs& inputs) {
  for (uint64_t cycle = std::max(next_cycle_, recording_.first);
       has_warps_ && cycle < inputs.cycle && waves(cycle); ++cycle) {
    record_step(sm, {.cycle = cycle});
  }
  const SmOutputs& outputs = record_step(sm, inputs);
  next_cycle_ = inputs.cycle + 1;
  has_warps_ = outputs.resident_warps != 0;
  return outputs;
}

void WindowRecorder::reset() {
  has_warps_ = false;
  recording_.pipeline.drop_open();
}

bool WindowRecorder::follows_pipeline(uint64_t cycle) const {
  if (most_instructions_ == 0 || cycle + Pipeline::kMarginCycles < recording_.first) return false;
  const bool is_open = cycle < recording_.first || (inside(cycle) && !recording_.pipeline_cut);
  return is_open || recording_.pipeline.follows(cycle);
}

const SmOutputs& WindowRecorder::record_step(TappedSm& sm, const SmInputs& inputs) {
  const uint64_t cycle = inputs.cycle;
  // The passes of an instruction are counted from before the window.
  const bool is_near =
      cycle < recording_.first && cycle + Pipeline::kMarginCycles >= recording_.first;
  const bool lists_issues = request_.issue_trace && inside(cycle) && !recording_.issue_trace_cut;
  const bool wanted = is_near || waves(cycle) || lists_issues || follows_pipeline(cycle);
  if (sm.twin == nullptr) sm.tap->record(wanted);
  if (sm.wires != nullptr) sm.wires->trace_wires(waves(cycle) ? &vcd_ : nullptr);
  if (!wanted) return sm.model->step(inputs);
  try {
    const SmOutputs& outputs = sm.model->step(inputs);
    keep(sm, cycle);
    return outputs;
  } catch (const Error&) {
    keep(sm, cycle);  // The cycle of a lock-step difference.
    throw;
  }
}

void WindowRecorder::keep(const TappedSm& sm, uint64_t cycle) {
  const Snapshot* now = sm.tap->find(cycle);
  if (now == nullptr) return vcd_.clear();
  if (waves(cycle) && recording_.waveform->full()) recording_.waveform_cut = cycle;
  if (waves(cycle))
    recording_.waveform->add(*now, sm.twin != nullptr ? sm.twin->find(cycle) : nullptr, vcd_);
  vcd_.clear();

  if (request_.issue_trace && inside(cycle) && !recording_.issue_trace_cut) {
    const std::string lines = issue_lines(*now, seats_, code_, request_.window.sm);
    if (recording_.issue_trace.size() + lines.size() > request_.limits.file_bytes) {
      recording_.issue_trace_cut = cycle;
    } else {
      recording_.issue_trace += lines;
    }
  }
  if (follows_pipeline(cycle)) keep_pipeline(*now);
}

void WindowRecorder::keep_pipeline(const Snapshot& now) {
  using enum Pipeline::Phase;
  const bool may_overflow = recording_.pipeline.shown() + 2 * kMaxSchedulers > most_instructions_;
  if (may_overflow && inside(now.cycle) && !recording_.pipeline_cut)
    recording_.pipeline_cut = now.cycle;
  const bool shown = inside(now.cycle) && !recording_.pipeline_cut;
  recording_.pipeline.add(now, seats_,
                          now.cycle < recording_.first ? Before
                          : shown                      ? Inside
                                                       : After);
}

}  // namespace smx::trace
