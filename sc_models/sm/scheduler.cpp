#include "sc_models/sm/scheduler.h"

#include "arch/error.h"
#include "sc_models/sm/policies/ccws.h"
#include "sc_models/sm/policies/lrr.h"
#include "sc_models/sm/policies/mrp.h"
#include "sc_models/sm/policies/swl.h"
#include "sc_models/sm/policies/two_level.h"
#include "sc_models/sm/user_policy.h"

namespace smx::sm {
namespace {

std::unique_ptr<Policy> make_policy(const Settings& settings) {
  switch (settings.policy) {
    case SchedulerPolicy::Lrr:
      return std::make_unique<Lrr>();
    case SchedulerPolicy::TwoLevel:
      return std::make_unique<TwoLevel>(settings);
    case SchedulerPolicy::Swl:
      return std::make_unique<Swl>(settings);
    case SchedulerPolicy::Ccws:
      return std::make_unique<Ccws>(settings);
    case SchedulerPolicy::Mrp:
      return std::make_unique<Mrp>(settings);
    case SchedulerPolicy::User:
      return make_user_policy(settings);
    default:
      return std::make_unique<Gto>();
  }
}

}  // namespace

Scheduler::Scheduler(const sc_module_name& name, const Settings& settings)
    : sc_module(name),
      is_gto_(settings.policy == SchedulerPolicy::Gto),
      policy_(make_policy(settings)),
      settings_(settings) {}

void Scheduler::reset() {
  state_ = {};
  policy_ = make_policy(settings_);
}

unsigned Scheduler::ask_policy(const View& view) {
  const WarpMask chosen = policy_->pick(view);
  if ((chosen & ~view.ready) != 0) {
    throw Error(
        "in cycle {} on {}, the policy picked warp {}, which is not ready: pick() returned the set "
        "{:#x}, and view.ready is {:#x}",
        view.cycle, name(), lowest_bit(chosen & ~view.ready), chosen, view.ready);
  }
  return settings_.policy == SchedulerPolicy::Lrr ? oldest(chosen) : guard(view, chosen);
}

unsigned Scheduler::guard(const View& view, WarpMask chosen) {
  const unsigned watched = state_.watched;
  const bool overdue = state_.passed_over == settings_.patience;
  if (overdue && has_bit(view.ready, watched)) chosen = bit(watched);
  const unsigned picked = chosen != 0 ? oldest(chosen) : kNobody;

  const bool served = picked == watched && (!overdue || ++state_.turns_taken == kTurn);
  if (served || !has_bit(view.eligible, watched)) {
    state_.watched = next_in_circle(view.eligible, watched);
    state_.passed_over = state_.turns_taken = 0;
  } else if (!overdue && has_bit(view.ready, watched)) {
    ++state_.passed_over;
  }
  return picked;
}

}  // namespace smx::sm
