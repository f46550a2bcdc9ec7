// The settings under which a test runs if it must hold for every scheduling policy. Each is at its
// harshest.
#pragma once

#include "tests/sm/bench.h"

namespace smx::test {

struct PolicyCase {
  const char* name;
  Overrides settings;

  // With global loads in L1, on the SM that has all its warps on one scheduler.
  Overrides on_small_sm(const Overrides& more = {}) const {
    Overrides all = small_sm();
    all.insert(all.end(), {"l1.cache_global=true", "crossbar.latency=8"});
    all.insert(all.end(), settings.begin(), settings.end());
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }
};

inline void PrintTo(const PolicyCase& policy, std::ostream* out) { *out << policy.name; }

inline const std::vector<PolicyCase> kPolicyCases{
    {"gto", {}},
    {"lrr", {"scheduler.policy=lrr"}},
    {"two_level", {"scheduler.policy=two_level", "scheduler.group_warps=1"}},
    {"swl", {"scheduler.policy=swl", "scheduler.warp_limit=1"}},
    {"ccws", {"scheduler.policy=ccws", "ccws.throttle=32"}},
    {"mrp", {"scheduler.policy=mrp", "mrp.lines=1"}},
    {"mrpb", {"scheduler.policy=lrr", "mrpb.enabled=true", "l1.bypass=false"}}};

class EveryPolicy : public testing::TestWithParam<PolicyCase> {};

}  // namespace smx::test
