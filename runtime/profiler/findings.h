// What limits a kernel, in words: the page's lead.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/profiler/slot_account.h"

namespace smx::profiler {

struct Finding {
  Cause cause;
  std::optional<uint32_t> instruction;  // The costliest, in the costliest source line.
  std::vector<std::string> evidence;
};

// One to three, the weightiest first.
std::vector<Finding> find_limits(const KernelProfile& profile, const Usage& usage,
                                 const SlotAccount& account, const Settings& settings);

}  // namespace smx::profiler
