// Gives every issue slot of a kernel to a cause, and to the instruction that is to blame.
//
// A stall's reason tells what a warp waited for, but not why. A wait for a load may be the fault of
// a full DRAM bus, of another instruction's bank conflicts, or of too few warps to run meanwhile.
// docs/report.md gives the rules.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>

#include "runtime/profiler/usage.h"

namespace smx::profiler {

enum class Cause : uint8_t {
#define SMX_CAUSE(name, ...) name,
#include "runtime/profiler/causes.def"
};

struct CauseInfo {
  enum class Kind : uint8_t { Waste, Limit };
  std::string_view key;
  Kind kind;
  std::string_view title;
  std::string_view advice;
};

inline constexpr std::array kCauses{
#define SMX_CAUSE(name, key, kind, title, advice) \
  CauseInfo{key, CauseInfo::Kind::kind, title, advice},
#include "runtime/profiler/causes.def"
};

constexpr const CauseInfo& info(Cause cause) { return kCauses[static_cast<size_t>(cause)]; }
using smx::info;

struct Charge {
  double slots = 0;
  std::map<uint32_t, double> instructions;  // Idle slots have none.
};

// The slots add up to the kernel's issue_slots.
struct SlotAccount {
  std::array<Charge, kCauses.size()> charges;
  double serial_share = 0;  // Of the instructions issued, those with Dependence::is_serial.

  bool is_chain() const { return serial_share >= 0.6; }
  const Charge& operator[](Cause cause) const { return charges[static_cast<size_t>(cause)]; }
};

SlotAccount account_for_slots(const KernelProfile& profile, const Usage& usage,
                              const Settings& settings);

}  // namespace smx::profiler
