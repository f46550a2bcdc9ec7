// The measured facts behind a finding, as sentences.
#pragma once

#include <string>
#include <vector>

#include "runtime/profiler/findings.h"

namespace smx::profiler {

struct Facts {
  const KernelProfile& profile;
  const Usage& usage;
  const SlotAccount& account;
  const Settings& settings;
};

// Those of schedulers that had a warp.
inline uint64_t busy_slots(const Counters& total) {
  return total.issue_slots - total.stalls[static_cast<size_t>(Stall::Idle)];
}

// All but those that were left to other grids.
inline double own_slots(const Counters& total, const SlotAccount& account) {
  return total.issue_slots - account[Cause::OtherGrids].slots;
}

std::vector<std::string> evidence_for(const Finding& finding, const Facts& facts);

}  // namespace smx::profiler
