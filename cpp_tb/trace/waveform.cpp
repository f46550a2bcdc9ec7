#include "cpp_tb/trace/waveform.h"

#include <algorithm>

#include "cpp_tb/trace/wave_view.h"

namespace smx::trace {
namespace {

constexpr uint64_t kTicksInCycle = 10;
constexpr size_t kBlocksInFile = 32;  // At the least, in one of the largest size.

}  // namespace

Waveform::Waveform(const Settings& settings, const CodeBook& code, size_t most_bytes,
                   uint64_t most_cycles)
    : units_(list_signals(settings, code)),
      most_bytes_(most_bytes),
      most_cycles_(most_cycles),
      fst_(most_bytes / kBlocksInFile) {
  for (const UnitSignals& unit : units_)
    first_differences_.resize(first_differences_.size() + unit.signals.size());
}

void Waveform::declare(bool has_twin, std::string_view vcd) {
  fst_.enter("sm");
  clock_ = fst_.declare("clock", 1);
  cycle_ = fst_.declare("cycle", FstWriter::kText);
  declare_units();
  fst_.leave();
  if (has_twin) {
    fst_.enter("systemc");
    declare_units();
    fst_.leave();
  }
  if (!vcd.empty()) wires_.emplace(vcd, fst_, clock_);
}

void Waveform::declare_units() {
  std::vector<std::string> open;
  for (const UnitSignals& unit : units_) {
    const size_t kept = std::ranges::mismatch(open, unit.scopes).in1 - open.begin();
    for (size_t i = kept; i < open.size(); ++i) fst_.leave();
    for (size_t i = kept; i < unit.scopes.size(); ++i) fst_.enter(unit.scopes[i]);
    open = unit.scopes;
    for (const Signal& signal : unit.signals) fst_.declare(signal.name, FstWriter::kText);
  }
  for (size_t i = 0; i < open.size(); ++i) fst_.leave();
}

// An SM at rest is not clocked.
void Waveform::rest() {
  fst_.set_time((last_cycle_ + 1) * kTicksInCycle);
  fst_.set(cycle_, "");
}

void Waveform::add(const Snapshot& now, const Snapshot* twin, std::string_view vcd) {
  if (empty()) {
    declare(twin != nullptr, vcd);
    first_cycle_ = now.cycle;
  } else if (now.cycle > last_cycle_ + 1) {
    rest();
  }
  ++cycles_;
  last_cycle_ = now.cycle;
  if (!first_issue_ && std::ranges::any_of(now.outputs.issue, &IssueProbe::count))
    first_issue_ = now.cycle;

  fst_.set_time(now.cycle * kTicksInCycle);
  fst_.set(clock_, "1");
  fst_.set(cycle_, std::to_string(now.cycle));
  size_t index = 0;
  for (const UnitSignals& unit : units_) {
    for (const Signal& signal : unit.signals) {
      const std::string value = signal.value(now);
      fst_.set(cycle_ + 1 + index, value);
      if (twin != nullptr) {
        const std::string twins = signal.value(*twin);
        fst_.set(cycle_ + 1 + first_differences_.size() + index, twins);
        if (twins != value && !first_differences_[index]) first_differences_[index] = now.cycle;
      }
      ++index;
    }
  }
  if (wires_) wires_->copy_changes(vcd, fst_);
  fst_.set_time(now.cycle * kTicksInCycle + kTicksInCycle / 2);
  fst_.set(clock_, "0");
}

WaveFiles Waveform::finish(std::optional<uint64_t> mark) {
  rest();
  for (std::optional<uint64_t>& cycle : first_differences_) {
    if (cycle > mark.value_or(last_cycle_)) cycle.reset();
  }
  const ViewPlan plan{first_cycle_, last_cycle_, first_issue_.value_or(first_cycle_), mark,
                      first_differences_};
  return {fst_.finish(), view_text(units_, plan), first_cycle_, last_cycle_};
}

}  // namespace smx::trace
