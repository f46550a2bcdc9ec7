// The part of a run that waveforms, exports and the report's pipeline view show in detail.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

namespace smx {

struct TraceWindow {
  // A cycle of the run, or one that counts from the first warp that the SM gets of the kernel.
  struct Cycle {
    uint64_t number = 0;
    bool relative = false;

    uint64_t given(uint64_t origin) const { return relative ? origin + number : number; }
  };

  // With neither of these, every kernel is shown.
  std::string kernel{};  // The first launch with this name.
  uint64_t launch = 0;   // Launches are numbered from 1.

  bool has_kernel() const { return !kernel.empty() || launch != 0; }

  unsigned sm = 0;
  Cycle first{};
  Cycle last{std::numeric_limits<int64_t>::max()};
  std::optional<Cycle> mark{};
};

}  // namespace smx
