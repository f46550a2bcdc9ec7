// What passes between the load/store unit and the schedulers' policies. Those that take no notice
// of memory are told nothing.
#pragma once

#include <array>

#include "sc_models/sm/cache_tags.h"
#include "sc_models/sm/writeback.h"

namespace smx::sm {

class PolicyLink {
 public:
  struct Load {
    const Issued& issued;
    uint64_t address;
    LaneMask lanes;
    bool last;
  };

  explicit PolicyLink(const Settings& settings)
      : schedulers_(settings.schedulers),
        listens_(settings.policy != SchedulerPolicy::Gto &&
                 settings.policy != SchedulerPolicy::Lrr) {}

  void link(unsigned scheduler, Policy& policy) { policies_[scheduler] = &policy; }

  bool bypasses(const Load& load) const {
    const unsigned scheduler = load.issued.scheduler;
    return listens_ && policies_[scheduler]->bypasses(request_for(scheduler, load));
  }
  void found(uint64_t cycle, const Load& load, unsigned owner) {
    if (listens_) tell_all(cycle, load, {.found = true, .owner_slot = owner});
  }
  void not_found(uint64_t cycle, const Load& load, const CacheTags::Entry* evicted) {
    if (!listens_) return;
    if (evicted == nullptr) return tell_all(cycle, load, {});
    tell_all(
        cycle, load,
        {.evicts = true, .victim = evicted->address / kLineBytes, .owner_slot = evicted->owner});
  }
  void missed(const Issued& issued) {
    if (listens_) policies_[issued.scheduler]->missed(issued.warp);
  }
  void filled(const Issued& issued) {
    if (listens_) policies_[issued.scheduler]->filled(issued.warp);
  }

 private:
  static Request request_for(unsigned scheduler, const Load& load) {
    const Issued& issued = load.issued;
    return {issued.scheduler == scheduler, issued.warp, issued.slot, issued.pc,
            load.address / kLineBytes,     load.lanes,  load.last};
  }

  [[gnu::noinline]] void tell_all(uint64_t cycle, const Load& load, Outcome outcome) {
    outcome.owner = outcome.owner_slot / schedulers_;
    const unsigned owners_scheduler = outcome.owner_slot % schedulers_;
    for (unsigned scheduler = 0; scheduler < schedulers_; ++scheduler) {
      outcome.owner_is_mine = (outcome.found || outcome.evicts) && scheduler == owners_scheduler;
      policies_[scheduler]->looked_up(cycle, request_for(scheduler, load), outcome);
    }
  }

  unsigned schedulers_;
  bool listens_;
  std::array<Policy*, kMaxSchedulers> policies_{};
};

}  // namespace smx::sm
