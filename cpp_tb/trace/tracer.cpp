#include "cpp_tb/trace/tracer.h"

#include <utility>

#include "cpp_tb/lock_step.h"

namespace smx::trace {

// All that is kept for one SM. Only that SM's thread touches it during the run.
class Tracer::Watched final : public SmObserver {
 public:
  explicit Watched(const Tracer& tracer) : code(tracer.speller_), tracer_(tracer) {}

  void start_warp(uint64_t cycle, unsigned slot, const WarpSeat& seat) override {
    code.add(seat.grid->grid.launch.kernel);
    const bool any_kernel = !tracer_.request_.window.has_kernel();
    if (recorder)
      recorder->start_warp(cycle, slot, seat,
                           any_kernel || seat.grid->history.id == tracer_.launch_);
  }
  void observe(uint64_t /*cycle*/, uint64_t /*cycles*/, const SmOutputs& /*out*/) override {}

  CodeBook code;
  std::optional<WindowRecorder> recorder;
  std::optional<Difference> difference;

 private:
  const Tracer& tracer_;
};

class Tracer::TracedSm final : public SmModel {
 public:
  TracedSm(const Settings& settings, unsigned number, Watched& watched, TappedSm sm)
      : settings_(settings), number_(number), watched_(watched), sm_(std::move(sm)) {}

  const SmOutputs& step(const SmInputs& inputs) override {
    try {
      return watched_.recorder ? watched_.recorder->step(sm_, inputs) : sm_.model->step(inputs);
    } catch (const Error&) {
      if (sm_.twin != nullptr && !watched_.difference) keep_difference();
      throw;
    }
  }

  void reset() override {
    sm_.model->reset();
    if (watched_.recorder) watched_.recorder->reset();
  }

  void watch_writes() override {}

 private:
  // Also for an assertion that failed, whose own cycle the RTL did not finish.
  void keep_difference() {
    if (sm_.twin->cycles().empty()) return;
    const uint64_t cycle = sm_.twin->cycles().back();
    if (sm_.wires != nullptr) sm_.wires->trace_wires(nullptr);
    try {
      for (size_t i = 1; i <= kCyclesAfterDifference && sm_.tap->find(cycle + i - 1) != nullptr;
           ++i) {
        sm_.twin->step({.cycle = cycle + i});
        sm_.tap->step({.cycle = cycle + i});
      }
    } catch (const Error&) {  // The waveform ends a little sooner.
    }
    const Limits limits;
    Waveform waveform(settings_, watched_.code, limits.file_bytes, limits.wave_cycles);
    for (const uint64_t kept : sm_.tap->cycles()) {
      if (const Snapshot* twin = sm_.twin->find(kept)) waveform.add(*sm_.tap->find(kept), twin);
    }
    if (!waveform.empty()) watched_.difference = {number_, cycle, waveform.finish(cycle)};
  }

  const Settings& settings_;
  unsigned number_;
  Watched& watched_;
  TappedSm sm_;
};

Tracer::Tracer(const Settings& settings, TraceRequest request, Speller speller)
    : settings_(settings), request_(std::move(request)), speller_(std::move(speller)) {
  if (!records()) return;
  Watched& chosen = watched(request_.window.sm);
  chosen.recorder.emplace(settings_, request_, chosen.code);
}

Tracer::~Tracer() = default;

bool Tracer::records() const {
  const TraceWindow& window = request_.window;
  return request_.wave || request_.issue_trace || request_.konata || request_.diagram_rows != 0 ||
         (request_.timeline && (window.first.relative || window.last.relative));
}

Tracer::Watched& Tracer::watched(unsigned sm) {
  std::unique_ptr<Watched>& entry = watched_[sm];
  if (!entry) entry = std::make_unique<Watched>(*this);
  return *entry;
}

std::unique_ptr<SmModel> Tracer::attach(unsigned sm, std::unique_ptr<SmModel> systemc,
                                        std::unique_ptr<RtlSm> rtl) {
  TappedSm tapped{.wires = needs_wires(sm) ? rtl.get() : nullptr};
  if (systemc && rtl) {
    constexpr size_t kHistory = kCyclesBeforeDifference + 1 + kCyclesAfterDifference;
    auto twin = std::make_unique<Tap>(std::move(systemc), kHistory);
    auto tap = std::make_unique<Tap>(std::move(rtl), kHistory);
    tapped.twin = twin.get();
    tapped.tap = tap.get();
    tapped.model = make_lock_step(std::move(twin), std::move(tap), sm, speller_.instruction);
  } else {
    std::unique_ptr<SmModel> model = systemc ? std::move(systemc) : std::move(rtl);
    if (!watched_.contains(sm)) return model;
    auto tap = std::make_unique<Tap>(std::move(model), 1);
    tapped.tap = tap.get();
    tapped.model = std::move(tap);
  }
  return std::make_unique<TracedSm>(settings_, sm, watched(sm), std::move(tapped));
}

SmObserver* Tracer::sm(unsigned number) {
  return watched_.contains(number) ? &watched(number) : nullptr;
}

void Tracer::start_grid(const ManagedGrid& grid) {
  const TraceWindow& window = request_.window;
  const std::string& symbol = grid.grid.image().name;
  if (launch_ != 0) return;
  if (window.kernel.empty() ? window.launch == grid.history.id
                            : window.kernel == symbol || window.kernel == speller_.kernel(symbol)) {
    launch_ = grid.history.id;
  }
}

void Tracer::end_grid(const ManagedGrid& grid) {
  if (records() && grid.history.id == launch_)
    watched(request_.window.sm).recorder->end_kernel(grid.history.end);
}

Recording& Tracer::recording() { return watched(request_.window.sm).recorder->recording(); }

std::optional<uint64_t> Tracer::origin() { return records() ? recording().origin : std::nullopt; }

const CodeBook& Tracer::code() const { return watched_.at(request_.window.sm)->code; }

// The chip reports the earliest, and of those the one on the lowest SM.
const Difference* Tracer::first_difference() const {
  const Difference* first = nullptr;
  for (const auto& [number, watched] : watched_) {
    const std::optional<Difference>& difference = watched->difference;
    if (difference && (first == nullptr || difference->cycle < first->cycle)) first = &*difference;
  }
  return first;
}

}  // namespace smx::trace
