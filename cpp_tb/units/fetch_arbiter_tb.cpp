// The fetch arbiter, against a queue of the warps in the order of their turns.
#include <numeric>

#include "cpp_tb/units/harness/types.h"

namespace smx::tb::fetch_arbiter {

SMX_CASE(the_warp_that_issues_has_seven_of_eight_fetches) {
  dut["wanting_i"] = bit(2) | bit(5) | bit(9);
  dut["last_issued_i"] = 9;
  for (const unsigned in_turn : {2, 5, 9, 2}) {
    for (unsigned favours = 0; favours < 7; ++favours, dut.tick()) dut["granted_o"].expect(9);
    dut["granted_o"].expect(in_turn);
    dut.tick();
  }
}

SMX_CASE(random_requests) {
  std::array<unsigned, kWarps> queue{};  // The last has had the latest turn.
  std::iota(queue.begin(), queue.end(), 1);
  queue.back() = 0;
  for (unsigned favours = 0; dut.cycle() < 4000; dut.tick()) {
    const unsigned wanting = any_mask() & kAllWarps;
    const unsigned last_issued = wanting != 0 && !one_in(4) ? any_member(wanting) : below(kWarps);
    dut["wanting_i"] = wanting;
    dut["last_issued_i"] = last_issued;
    if (wanting == 0) continue;
    favours = has_bit(wanting, last_issued) ? (favours + 1) % 8 : 0;
    if (favours == 0) {
      do std::rotate(queue.begin(), queue.begin() + 1, queue.end());
      while (!has_bit(wanting, queue.back()));
    }
    dut["granted_o"].expect(favours != 0 ? last_issued : queue.back());
  }
}

}  // namespace smx::tb::fetch_arbiter
