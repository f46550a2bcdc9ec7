#include "runtime/profiler/pipeline_log.h"

#include <algorithm>
#include <utility>

namespace smx::profiler {

PipelineLog::PipelineLog(const ManagedGrid& grid, unsigned sm, unsigned schedulers,
                         TraceWindow window)
    : launch_(grid.history.id),
      sm_(sm),
      schedulers_(schedulers),
      entry_pc_(grid.grid.entry_pc()),
      last_instruction_(grid.grid.image().code.size() - 1),
      window_(std::move(window)) {}

void PipelineLog::start_warp(uint64_t cycle, unsigned slot, const WarpSeat& seat) {
  if (seat.grid->history.id != launch_) return;
  if (!std::exchange(started_, true)) {
    next_cycle_ = first_ = std::max(cycle, window_.first.given(cycle));
    end_ = window_.last.given(cycle) + 1;
  }
  warps_ |= uint64_t{1} << slot;
  open_[slot] = {cycle, kNever, seat.block, seat.number, static_cast<uint8_t>(slot)};
}

void PipelineLog::end_warps(uint64_t cycle, uint64_t slots) {
  for (const unsigned slot : SetBits(slots & warps_)) {
    open_[slot].end = cycle + 1;
    if (!stretches_.empty() && open_[slot].start < stretches_.back().end)
      stays_.push_back(open_[slot]);
  }
  warps_ &= ~slots;
}

void PipelineLog::record(uint64_t cycle, uint64_t cycles, const SmOutputs& out) {
  if (warps_ == 0) return;
  const uint64_t end = std::min(cycle + cycles, end_);
  while ((cycle = std::max(cycle, next_cycle_)) < end) {
    if (!open_stretch(cycle)) continue;
    Stretch& stretch = stretches_.back();
    const auto absent = static_cast<uint16_t>(cycle - stretch.end);
    next_cycle_ = stretch.end = std::min(end, stretch.start + kStretchCycles);
    for (unsigned scheduler = 0; scheduler < schedulers_; ++scheduler) {
      if (absent != 0) append(scheduler, {absent, static_cast<uint8_t>(Stall::Idle)});
      append(scheduler, run_of(out.issue[scheduler], stretch.end - cycle));
    }
  }
  if (end == end_) next_cycle_ = kNever;
}

// Returns whether the last stretch now holds the cycle. If not, next_cycle_ lies beyond it.
bool PipelineLog::open_stretch(uint64_t cycle) {
  const uint64_t number = (cycle - first_) / kStretchCycles;
  if (!stretches_.empty() && stretches_.back().number == number) return true;
  while (number / stride_ >= kMostStretches) {
    stride_ *= 2;
    std::erase_if(stretches_, [&](const Stretch& old) { return old.number % stride_ != 0; });
  }
  if (number % stride_ != 0) {
    next_cycle_ = first_ + round_up(number, stride_) * kStretchCycles;
    return false;
  }
  const uint64_t start = first_ + number * kStretchCycles;
  stretches_.push_back({number, start, start});
  return true;
}

PipelineLog::Run PipelineLog::run_of(const IssueProbe& issue, uint16_t cycles) const {
  const uint8_t what =
      issue.count == 0 ? static_cast<uint8_t>(issue.stall) : kSingle + issue.count - 1;
  if (what == static_cast<uint8_t>(Stall::Idle)) return {cycles, what};
  if ((warps_ >> issue.warp & 1) == 0) return {cycles, kOtherGrid};
  return {cycles, what, issue.warp, std::min(issue.pc - entry_pc_, last_instruction_)};
}

void PipelineLog::append(unsigned scheduler, Run run) {
  std::vector<Run>& runs = stretches_.back().runs[scheduler];
  const bool issues = run.what == kSingle || run.what == kDual;
  if (issues || runs.empty() || runs.back().what != run.what || runs.back().warp != run.warp ||
      runs.back().instruction != run.instruction) {
    runs.push_back(run);
  } else {
    runs.back().cycles += run.cycles;
  }
}

}  // namespace smx::profiler
