#include "sc_models/statistics.h"

#include <utility>

namespace smx {

Counters& Counters::operator+=(const Counters& other) {
  for (const CounterInfo& counter : kCounters) this->*counter.member += other.*counter.member;
  for (size_t reason = 0; reason < stalls.size(); ++reason) stalls[reason] += other.stalls[reason];
  return *this;
}

double achieved_occupancy(const Counters& counters, const Settings& settings) {
  if (counters.active_sm_cycles == 0) return 0;
  return static_cast<double>(counters.resident_warp_cycles) /
         static_cast<double>(counters.active_sm_cycles * settings.warps);
}

void Statistics::add(KernelStatistics kernel) {
  total += kernel.counters;
  kernels.push_back(std::move(kernel));
}

}  // namespace smx
