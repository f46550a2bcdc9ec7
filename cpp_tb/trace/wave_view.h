// The GTKWave view that goes with a waveform.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cpp_tb/trace/signals.h"

namespace smx::trace {

// The first line of a view. GTKWave drops it when the user saves their own.
constexpr std::string_view kViewSignature = "[*] Written by smx, and replaced on each run";

struct ViewPlan {
  uint64_t first_cycle = 0;
  uint64_t last_cycle = 0;
  uint64_t first_issue = 0;
  std::optional<uint64_t> mark;
  // For each signal that is to be shown beside its twin, the cycle in which they first differ.
  std::vector<std::optional<uint64_t>> first_differences;
};

std::string view_text(const std::vector<UnitSignals>& units, const ViewPlan& plan);

}  // namespace smx::trace
