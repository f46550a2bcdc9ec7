// The scheduler, against a list of warps from oldest to youngest and each policy's definition.
#include <optional>

#include "cpp_tb/units/harness/types.h"

namespace smx::tb::scheduler {

enum Policy { kGto, kLrr, kTwoLevel, kSwl, kCcws, kMrp };

struct States {
  Field ready{32, "ready"}, eligible{32, "eligible"}, waiting{32, "waiting"};
  Field loading{32, "loading"};
};

struct LineRequest {
  Field valid{1, "valid"};
  WarpId id;
  Field pc{24, "pc"}, line{57, "line"}, lanes{32, "lanes"}, last{1, "last"};
};

using Warps = std::vector<unsigned>;
using Pick = std::optional<unsigned>;

class Bench {
 public:
  // The warps are launched in the order given.
  Bench(Dut& dut, Policy policy, const Warps& warps, PolicyConfig config = {}) : dut_(dut) {
    config.policy = policy;
    dut["config_i"] = config;
    for (const unsigned warp : warps) launch(warp);
  }

  States states;
  uint64_t time = 0;

  void launch(unsigned warp) {
    dut_["launch_i"] = true;
    dut_["launch_warp_i"] = warp;
    tick();
    dut_["launch_i"] = false;
    states.eligible = states.eligible | bit(warp);
  }

  void expect_issue(unsigned ready, Pick warp, bool polls = false, unsigned count = 1) {
    States now = states;
    now.ready = ready;
    now.loading = ready & states.loading;
    dut_["warps_i"] = now;
    dut_["picks_o"].expect(warp.has_value());
    if (warp) dut_["picked_o"].expect(*warp);
    dut_["count_i"] = warp ? count : 0;
    dut_["polls_i"] = warp && polls;
    tick();
    dut_["warps_i"] = States();
    dut_["count_i"] = 0;
    dut_["polls_i"] = false;
    if (warp && count != 0) dut_["last_o"].expect(*warp);
  }

  void expect_issues(unsigned ready, const Warps& warps) {
    for (const unsigned warp : warps) expect_issue(ready, warp);
  }

  void await_reply(unsigned warp, bool misses, unsigned scheduler = 0) {
    PassOutcome outcome;
    (misses ? outcome.missed : outcome.filled) = true;
    outcome.id.scheduler = scheduler;
    outcome.id.warp = warp;
    tell({}, outcome);
  }

  // A miss, or with `found` a hit.
  void look_up(unsigned warp, uint64_t line, bool found = false, unsigned scheduler = 0) {
    PassOutcome outcome;
    outcome.looked_up = true;
    outcome.found = found;
    check(!tell(request_of(warp, line, scheduler), outcome), "the request may take a line");
  }

  // A load of `count` lines from `first` on, with these lanes in each. All miss, unless another
  // warp is their `owner`. Returns those that go around L1.
  unsigned load(unsigned warp, uint64_t first, unsigned count, LaneMask lanes = 1,
                unsigned scheduler = 0, Pick owner = {}) {
    unsigned around = 0;
    for (unsigned line = 0; line < count; ++line) {
      LineRequest request = request_of(warp, first + line, scheduler);
      request.lanes = lanes;
      request.last = line + 1 == count;
      PassOutcome outcome;
      outcome.looked_up = true;
      outcome.found = owner.has_value();
      outcome.owner.warp = owner.value_or(0);
      around += tell(request, outcome) ? 1 : 0;
    }
    return around;
  }

  void evict(unsigned owner, uint64_t line, unsigned scheduler = 0) {
    PassOutcome outcome;
    outcome.evicts = true;
    outcome.victim = line;
    outcome.owner.scheduler = scheduler;
    outcome.owner.warp = owner;
    tell({}, outcome);
  }

  void wait_until(uint64_t cycle) { dut_["cycle_i"] = time = cycle; }

 private:
  void tick() {
    dut_.tick();
    wait_until(time + 1);
  }

  static LineRequest request_of(unsigned warp, uint64_t line, unsigned scheduler) {
    LineRequest request;
    request.valid = true;
    request.id.scheduler = scheduler;
    request.id.warp = warp;
    request.line = line;
    return request;
  }

  // Returns whether the request goes around L1.
  bool tell(const LineRequest& request, const PassOutcome& outcome) {
    dut_["request_i"] = request;
    dut_["outcome_i"] = outcome;
    const bool bypasses = dut_["bypasses_o"].value() != 0;
    tick();
    dut_["request_i"] = LineRequest();
    dut_["outcome_i"] = PassOutcome();
    return bypasses;
  }

  Dut& dut_;
};

SMX_CASE(greedy_stays_with_a_warp_and_then_takes_the_oldest) {
  Bench bench(dut, kGto, {9, 2, 5});
  bench.expect_issue(bit(2) | bit(5), 2);
  bench.expect_issue(bit(2) | bit(5) | bit(9), 2);
  bench.expect_issue(bit(5) | bit(9), 9);
}

SMX_CASE(warps_that_poll_take_turns) {
  Bench bench(dut, kGto, {1, 2});
  for (const unsigned warp : {1, 2, 1, 2}) bench.expect_issue(bit(1) | bit(2), warp, true);
}

SMX_CASE(round_robin_goes_round) {
  Bench(dut, kLrr, {0, 7, 15}).expect_issues(bit(0) | bit(7) | bit(15), {7, 15, 0, 7});
}

SMX_CASE(a_group_is_favoured_until_all_its_warps_wait_for_the_chip) {
  PolicyConfig config;
  config.group_warps = 2;
  Bench bench(dut, kTwoLevel, {0, 1, 2, 3, 4, 5}, config);
  bench.expect_issues(0b111111, {1, 0, 1});
  bench.expect_issues(0b111100, {2, 3, 2});
  bench.await_reply(0, true);
  bench.await_reply(0, true);
  bench.await_reply(0, false);
  bench.await_reply(1, true, 1);  // Another scheduler's, so this one's waits for shared memory.
  bench.states.waiting = 0b000011;
  bench.expect_issue(0b110000, 4);
  bench.states.waiting = 0;
  bench.expect_issue(0b111111, 0);

  bench.await_reply(1, true);
  bench.states.waiting = 0b000011;
  bench.expect_issue(0b110000, 5);
  bench.states.waiting = 0;
  bench.expect_issues(0b111111, {3, 2});
  bench.expect_issue(0b110011, 4);
  bench.expect_issue(0b000011, 1);
}

SMX_CASE(a_limit_holds_the_youngest_back_but_not_for_ever) {
  PolicyConfig config;
  config.warp_limit = 2;
  config.patience = 3;
  Bench bench(dut, kSwl, {5, 6, 0}, config);
  bench.expect_issue(bit(0) | bit(6), 6);
  bench.expect_issue(bit(0), std::nullopt);
  bench.expect_issue(bit(0), std::nullopt);
  bench.expect_issues(bit(0) | bit(5), Warps(16, 0));
  bench.expect_issue(bit(0) | bit(5), 5);
  bench.states.eligible = bit(0) | bit(6);
  bench.expect_issue(bit(0), 0);
}

// Three warps make a cutoff of 300. One victim hit in 20 instructions scores 8 * 300 / 20 = 120,
// and two in 24 score 200, which leaves no room for a third warp. It stays so for one cycle.
SMX_CASE(lost_lines_stop_the_last_warp_from_loading) {
  Bench bench(dut, kCcws, {1, 2, 3});
  bench.states.loading = kAllWarps;
  bench.evict(3, 77);
  bench.expect_issues(bit(1), Warps(19, 1));
  bench.look_up(3, 77);
  bench.expect_issues(bit(2), Warps(4, 2));
  bench.look_up(3, 77);
  bench.wait_until(bench.time - 1);
  bench.expect_issue(bit(2), std::nullopt);
  bench.expect_issue(bit(2), 2);

  for (unsigned hit = 0; hit < 3; ++hit) bench.look_up(3, 77);  // 5 in 25 score 480.
  const uint64_t raised = bench.time - 1;
  bench.expect_issue(bit(1) | bit(2), std::nullopt);
  bench.expect_issue(bit(1) | bit(3), 3);
  bench.states.loading = bit(1);
  bench.expect_issue(bit(1) | bit(2), 2);
  bench.wait_until(raised + 180);
  bench.expect_issue(bit(1), std::nullopt);
  bench.expect_issue(bit(1), 1);
}

// At 32,768 instructions the counts are halved, so that 2,048 victim hits then score 300.
SMX_CASE(old_instructions_count_for_half) {
  Bench bench(dut, kCcws, {1, 2, 3});
  bench.states.loading = kAllWarps;
  bench.evict(3, 77);
  for (unsigned pair = 0; pair < 16384; ++pair) bench.expect_issue(bit(1), 1, false, 2);
  bench.look_up(3, 77);
  bench.expect_issue(bit(2), 2, false, 0);
  for (unsigned hit = 1; hit < 2048; ++hit) bench.look_up(3, 77);
  bench.expect_issue(bit(2), std::nullopt);
}

SMX_CASE(only_mrp_sends_requests_around_l1) {
  for (const Policy policy : {kGto, kLrr, kTwoLevel, kSwl, kCcws}) {
    check_equal(Bench(dut, policy, {1}).load(1, 0, 32), 0, "the bypasses of a scattered load");
  }
}

SMX_CASE(only_a_warps_own_last_eight_lines_of_a_set_count) {
  Bench bench(dut, kCcws, {1, 2});
  bench.states.loading = kAllWarps;
  bench.expect_issue(bit(1), 1);
  for (uint64_t line = 0; line < 18; ++line) bench.evict(2, line);
  bench.evict(2, 50, 1);
  for (const uint64_t line : {0, 1, 50, 2 + (1 << 24)}) bench.look_up(2, line);
  bench.look_up(1, 5);
  bench.look_up(2, 5, true);
  bench.look_up(2, 5, false, 3);
  bench.expect_issue(bit(1), 1);
  bench.look_up(2, 2);
  bench.expect_issue(bit(1), std::nullopt);
  bench.launch(2);
  bench.look_up(2, 2);
  bench.expect_issue(bit(1), 1);
}

SMX_CASE(scattered_requests_take_a_line_only_with_a_rank_and_credit) {
  Bench bench(dut, kMrp, {1, 2});
  check_equal(bench.load(1, 1000, 1), 0, "the bypasses of a load of one line");
  check_equal(bench.load(1, 1001, 2, 0x1f), 0, "those of five lanes a line");
  check_equal(bench.load(1, 1003, 2, 0xf0), 2, "those of four");
  check_equal(bench.load(1, 0, 32, 1, 1), 0, "those of another scheduler's warp");
  check_equal(bench.load(1, 0, 16), 0, "those of shared lines");
  check_equal(bench.load(1, 0, 16), 0, "those of reused lines");
  check_equal(bench.load(2, 0, 16), 15, "those when the credit for 32 lines is spent");
  bench.load(2, 0, 7, 1, 0, 1);  // These leave it at -128 + 15 + 7 * 16.
  check_equal(bench.load(2, 0, 2), 1, "those when one bypass pays off the debt");
}

SMX_CASE(warps_that_share_run_ahead_and_the_others_keep_to_a_budget) {
  PolicyConfig config;
  config.mrp_lines = 40;
  Bench bench(dut, kMrp, {1, 2, 3}, config);
  bench.states.loading = kAllWarps;
  bench.load(1, 0, 32);
  bench.load(2, 32, 7);
  bench.expect_issue(bit(3), 3);
  bench.load(2, 40, 8);
  bench.expect_issue(bit(3), std::nullopt);
  bench.load(1, 50, 1);  // Its footprint fades to 30.
  bench.expect_issue(bit(3), 3);

  bench.load(2, 49, 3);  // One of three is shared,
  bench.expect_issue(bit(1) | bit(2), 1);
  bench.load(2, 31, 2);  // and then one of two. It is next, once warp 1 has had its run.
  bench.expect_issue(bit(1) | bit(2), 1);
  bench.expect_issue(bit(3), 3);
  bench.expect_issue(bit(1) | bit(2), 2);
  bench.load(3, 900, 1, 1, 0, 1);
  bench.expect_issue(bit(1) | bit(3), 3);
  bench.launch(3);
  bench.expect_issue(bit(2), 2);
  bench.expect_issue(bit(1) | bit(3), 1);
  bench.expect_issue(bit(2), 2, true);  // It polls, and loses its lead.
  bench.expect_issue(bit(2) | bit(3), 3);
}

void run_randomly(Dut& dut, Policy policy) {
  PolicyConfig config;
  config.warp_limit = 1 + below(6);
  config.patience = 1 + below(40);
  Bench bench(dut, policy, {}, config);
  Warps by_age;
  unsigned launched = 0, have_polled = 0, last = 0, watched = 0, passed_over = 0, turns = 0;
  const auto make_youngest = [&](unsigned warp) {
    std::erase(by_age, warp);
    by_age.push_back(warp);
  };
  const auto after = [](unsigned warp, unsigned warps) {
    do warp = (warp + 1) % kWarps;
    while (!has_bit(warps, warp));
    return warp;
  };
  const auto choice = [&](unsigned ready, unsigned eligible) -> Pick {
    if (policy == kLrr) return after(last, ready);
    Warps allowed = by_age;
    std::erase_if(allowed, [&](unsigned warp) { return !has_bit(eligible, warp); });
    if (policy == kSwl && allowed.size() > config.warp_limit) allowed.resize(config.warp_limit);
    std::erase_if(allowed, [&](unsigned warp) { return !has_bit(ready, warp); });
    if (std::ranges::count(allowed, last) != 0 && !has_bit(have_polled, last)) return last;
    return allowed.empty() ? Pick() : allowed.front();
  };

  while (dut.cycle() < 4000) {
    if (one_in(6)) {
      const unsigned newcomer = below(kWarps);
      bench.launch(newcomer);
      launched |= bit(newcomer);
      have_polled &= ~bit(newcomer);
      make_youngest(newcomer);
    }
    const unsigned eligible = launched & (one_in(30) ? any_mask() : kAllWarps);
    const unsigned ready = any_mask() & eligible;
    if (ready == 0) continue;
    const bool overdue = passed_over == config.patience;
    const Pick pick = overdue && has_bit(ready, watched) ? watched : choice(ready, eligible);
    const unsigned count = pick ? one_of({0, 1, 1, 1, 2}) : 0;
    const bool polls = count != 0 && one_in(12);
    bench.states.eligible = eligible;
    bench.expect_issue(ready, pick, polls, count);

    if (!has_bit(eligible, watched) || (pick == watched && (!overdue || ++turns == 16))) {
      watched = after(watched, eligible);
      passed_over = turns = 0;
    } else if (policy == kSwl && !overdue && has_bit(ready, watched)) {
      ++passed_over;
    }
    if (count != 0) last = pick.value_or(0);
    if (!polls) continue;
    have_polled |= bit(last);
    make_youngest(last);
    if (passed_over != 0) passed_over = config.patience;
  }
}

SMX_CASE(random_greedy_then_oldest) { run_randomly(dut, kGto); }
SMX_CASE(random_round_robin) { run_randomly(dut, kLrr); }
SMX_CASE(random_warp_limit) { run_randomly(dut, kSwl); }

}  // namespace smx::tb::scheduler
