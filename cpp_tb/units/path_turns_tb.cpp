// The turns of each warp's paths, against a list of those that run: the first has the turn.
#include "cpp_tb/units/harness/types.h"

namespace smx::tb::path_turns {

SMX_CASE(two_able_paths_issue_in_turn) {
  dut["resolved_warp_i"] = 3;
  dut["splits_i"] = true;
  dut.tick();
  dut["splits_i"] = false;
  dut["able_i"] = bit(3);
  dut["other_able_i"] = bit(3);
  dut["picked_i"] = 3;
  dut.tick(5);
  dut["issued_i"] = true;
  for (const unsigned path : {0, 1, 0, 1}) {
    dut["turn_o"].expect(path << 3);
    dut.tick();
  }
}

SMX_CASE(random_splits_and_pauses) {
  std::array<std::vector<unsigned>, kWarps> running;
  running.fill({0});
  for (; dut.cycle() < 4000; dut.tick()) {
    unsigned turn = 0, dual = 0;
    for (unsigned warp = 0; warp < kWarps; ++warp) {
      turn |= running[warp].front() << warp;
      dual |= running[warp].size() == 2 ? bit(warp) : 0;
    }
    dut["turn_o"].expect(turn);
    dut["dual_o"].expect(dual);

    const unsigned able = any_bits() & kAllWarps, other_able = any_bits() & kAllWarps;
    const unsigned picked = below(kWarps), resolved = below(kWarps), launched = below(kWarps);
    const bool issued = one_in(2), path = one_in(2), changes = one_in(2);
    const bool splits = changes && !has_bit(dual, resolved), pauses = changes && !splits;
    const bool launches = !has_bit(dual, launched) && launched != resolved && one_in(4);
    dut["able_i"] = able;
    dut["other_able_i"] = other_able;
    dut["issued_i"] = issued;
    dut["picked_i"] = picked;
    dut["resolved_warp_i"] = resolved;
    dut["resolved_path_i"] = path;
    dut["splits_i"] = splits;
    dut["pauses_i"] = pauses;
    dut["launch_i"] = launches;
    dut["launch_warp_i"] = launched;

    for (const unsigned warp : SetBits(other_able)) {
      if (!has_bit(able, warp) || (issued && warp == picked)) std::ranges::reverse(running[warp]);
    }
    if (splits) running[resolved].push_back(1 - running[resolved].front());
    if (pauses) std::erase(running[resolved], path);
    if (launches) running[launched] = {0};
  }
}

}  // namespace smx::tb::path_turns
