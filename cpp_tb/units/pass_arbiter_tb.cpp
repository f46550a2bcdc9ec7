// The pass arbiter, against a table of what may overtake the buffer's loads.
#include "cpp_tb/units/harness/types.h"

namespace smx::tb::pass_arbiter {

struct Rule {
  Space space;
  Action action;
  bool follows_own_warp, follows_same_line, follows_all;
};

constexpr std::array kRules{Rule{Space::Shared, Action::Store, false, false, false},
                            Rule{Space::Shared, Action::LoadLock, false, false, false},
                            Rule{Space::Constant, Action::Load, false, false, false},
                            Rule{Space::Global, Action::Load, true, false, false},
                            Rule{Space::Global, Action::Store, true, true, false},
                            Rule{Space::Local, Action::Store, true, true, false},
                            Rule{Space::Global, Action::Atomic, true, true, true},
                            Rule{Space::Global, Action::CompareSwap, true, true, true},
                            Rule{Space::Global, Action::Fence, true, true, true}};

SMX_CASE(random_heads) {
  bool head_went_last = false;
  for (; dut.cycle() < 3000; dut.tick()) {
    const Rule& rule = kRules[below(kRules.size())];
    const bool free = !one_in(4), head = !one_in(6), has_lanes = !one_in(8);
    const bool buffers = head && has_lanes && rule.action == Action::Load && one_in(2);
    const bool loads_wait = !one_in(4), own = loads_wait && one_in(3),
               line = loads_wait && one_in(3);
    dut["free_i"] = free;
    dut["head_valid_i"] = head;
    dut["has_lanes_i"] = has_lanes;
    dut["buffers_i"] = buffers;
    dut["space_i"] = rule.space;
    dut["action_i"] = rule.action;
    dut["buffer_valid_i"] = loads_wait;
    dut["holds_warp_i"] = own;
    dut["may_hold_line_i"] = line;

    const bool follows = (rule.follows_own_warp && own) || (rule.follows_same_line && line) ||
                         (rule.follows_all && loads_wait);
    const bool held_up = head && has_lanes && !buffers && follows;
    const bool passing = free && head && !buffers && !held_up && !(loads_wait && head_went_last);
    const bool draining = free && loads_wait && !passing;
    dut["held_up_o"].expect(held_up);
    dut["passing_o"].expect(passing);
    dut["draining_o"].expect(draining);
    const bool served = (passing || draining) && !one_in(3);
    dut["served_i"] = served;
    if (served) head_went_last = passing;
  }
}

}  // namespace smx::tb::pass_arbiter
