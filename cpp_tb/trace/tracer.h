// Stands between the chip and its SMs. It records the window that the user chose, and the latest
// cycles of every SM in lock-step, which make a waveform if the twins come to differ.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "cpp_tb/trace/window_recorder.h"

namespace smx::trace {

struct Difference {
  unsigned sm = 0;
  uint64_t cycle = 0;
  WaveFiles files;
};

// It must be among the chip's observers, and outlive the SMs' last step.
class Tracer final : public Observer {
 public:
  static constexpr size_t kCyclesBeforeDifference = 100;
  static constexpr size_t kCyclesAfterDifference = 12;  // In which the chip sends nothing.

  Tracer(const Settings& settings, TraceRequest request, Speller speller);
  ~Tracer() override;

  const TraceRequest& request() const { return request_; }
  bool needs_wires(unsigned sm) const { return request_.wave && sm == request_.window.sm; }
  // The SM for the chip, from one model or from two in lock-step.
  std::unique_ptr<SmModel> attach(unsigned sm, std::unique_ptr<SmModel> systemc,
                                  std::unique_ptr<RtlSm> rtl);

  SmObserver* sm(unsigned number) override;
  void start_grid(const ManagedGrid& grid) override;
  void end_grid(const ManagedGrid& grid) override;

  // After the run. These two are only for a request with something to record.
  Recording& recording();
  const CodeBook& code() const;
  std::optional<uint64_t> origin();  // From which relative cycles count, once it is known.
  uint64_t launch() const { return launch_; }  // The chosen one, or 0 if none such started.
  const Difference* first_difference() const;

 private:
  class Watched;
  class TracedSm;

  bool records() const;
  Watched& watched(unsigned sm);

  Settings settings_;
  TraceRequest request_;
  Speller speller_;
  uint64_t launch_ = 0;
  std::map<unsigned, std::unique_ptr<Watched>> watched_;
};

}  // namespace smx::trace
