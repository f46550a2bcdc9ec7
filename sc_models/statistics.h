// What a run measured: the counters of arch/counters.def, for each launch and in total.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "arch/kernel.h"
#include "arch/occupancy.h"
#include "arch/stall.h"

namespace smx {

struct Counters {
#define SMX_COUNTER(name, ...) uint64_t name = 0;
#include "arch/counters.def"
  std::array<uint64_t, kStalls.size()> stalls{};  // Issue slots lost, in the order of kStalls.

  Counters& operator+=(const Counters& other);
  bool operator==(const Counters&) const = default;
};

struct CounterInfo {
  enum class Models : uint8_t { All, Timed };
  std::string_view key;
  uint64_t Counters::*member;
  Models models;
  std::string_view unit;
  std::string_view meaning;
};

inline constexpr std::array kCounters{
#define SMX_COUNTER(name, models, unit, meaning) \
  CounterInfo{#name, &Counters::name, CounterInfo::Models::models, unit, meaning},
#include "arch/counters.def"
};

// The mean share of an SM's warp slots in use, over the cycles in which it had any warp.
double achieved_occupancy(const Counters& counters, const Settings& settings);

struct KernelStatistics {
  std::string name;
  Dim3 grid;
  Dim3 block;
  uint32_t registers = 0;     // Of a thread.
  uint32_t shared_bytes = 0;  // Of a block: static and dynamic.
  uint32_t local_bytes = 0;   // Of a thread.
  Occupancy occupancy;
  Counters counters;
  bool finished = true;  // False if the user stopped it.
};

struct Statistics {
  bool timed = false;  // False for the functional model, which has only the counters marked All.
  Counters total;
  std::vector<KernelStatistics> kernels;  // One for each launch, in order.

  void add(KernelStatistics kernel);
};

}  // namespace smx
