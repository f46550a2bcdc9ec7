// The scoreboard, against a list of the instructions in flight: one waits if it depends on any.
#include "cpp_tb/units/harness/instructions.h"

namespace smx::tb::scoreboard {

using enum Opcode;
constexpr unsigned kReleasePorts = 8;

void launch_all(Dut& dut) {
  dut["launch_i"] = true;
  for (unsigned warp = 0; warp < kWarps; ++warp, dut.tick()) dut["launch_warp_i"] = warp;
  dut["launch_i"] = false;
}

Release release_of(unsigned warp, const Usage& usage) {
  Release release;
  release.valid = true;
  release.tag.warp = warp;
  release.tag.destination = usage.destination;
  return release;
}

// Warp 0 has issued `earlier`, and now both warp 0 and warp 1 come to `later`.
void expect_wait(Dut& dut, const Decoded& earlier, const Decoded& later, bool waits) {
  dut["first_i"] = earlier.usage;
  dut["issue_i"] = 1;
  dut.tick();
  dut["issue_i"] = 0;
  dut["check_i"] = bit(0) | bit(1);
  for (const unsigned warp : {0, 1}) dut["next_i"][warp] = later.usage;
  dut["blocked_o"].expect(waits ? bit(0) : 0);
  dut["release_i"][0] = release_of(0, earlier.usage);
  dut.tick();
  dut["release_i"][0] = Release();
  dut["blocked_o"].expect(0);
}

SMX_CASE(each_kind_of_hazard) {
  launch_all(dut);
  expect_wait(dut, decoded(Iadd, 1, 2, 3), decoded(Iadd, 4, 1, 5), true);   // Read after write.
  expect_wait(dut, decoded(Iadd, 1, 2, 3), decoded(Iadd, 1, 4, 5), true);   // Write after write.
  expect_wait(dut, decoded(Iadd, 1, 2, 3), decoded(Iadd, 2, 4, 5), false);  // Write after read.
  expect_wait(dut, decoded(Lds128, 4, 0), decoded(Iadd, 1, 2, 7), true);
  expect_wait(dut, decoded(Lds128, 4, 0), decoded(Iadd, 1, 3, 8), false);
  expect_wait(dut, decoded(Iadd, 7, 2, 3), decoded(Lds128, 4, 0), true);
  expect_wait(dut, decoded(Iadd), decoded(Iadd), false);  // RZ and PT hold nothing.
  expect_wait(dut, decoded({.opcode = Isetp, .pd = 2}), decoded({.guard = {2}}), true);
  expect_wait(dut, decoded(Membar), decoded(Nop), true);
}

SMX_CASE(a_path_waits_for_the_other_only_if_it_took_its_lanes) {
  launch_all(dut);
  const auto path_0_issues = [&](const Decoded& instruction) {
    dut["turn_i"] = 0;
    dut["first_i"] = instruction.usage;
    dut["issue_i"] = 1;
    dut.tick();
    dut["issue_i"] = 0;
    dut["turn_i"] = bit(0);
  };
  const auto expect_path_1_waits = [&](uint8_t source, bool waits) {
    dut["check_i"] = bit(0);
    dut["next_i"][0] = decoded(Iadd, 9, source, source).usage;
    dut["blocked_o"].expect(waits);
  };
  path_0_issues(decoded(Iadd, 1, 2, 3));
  expect_path_1_waits(1, false);
  dut["inherit_i"] = true;
  dut["heir_path_i"] = 1;
  dut.tick();
  dut["inherit_i"] = false;
  path_0_issues(decoded(Iadd, 4, 2, 3));
  expect_path_1_waits(1, true);
  expect_path_1_waits(4, false);
}

SMX_CASE(random_instructions) {
  struct InFlight {
    Usage usage;
    bool path;
    bool inherited = false;
  };
  std::array<std::vector<InFlight>, kWarps> in_flight;
  std::array<Usage, kWarps> next, other_next;
  const auto any_usage = [] { return decoded(any_instruction(any_opcode())).usage; };
  const auto waits = [&](unsigned warp, bool path, const Usage& usage,
                         bool only_for_memory = false) {
    return std::ranges::any_of(in_flight[warp], [&](const InFlight& earlier) {
      return (earlier.path == path || earlier.inherited) &&
             depends_on(usage, earlier.usage.destination) &&
             (!only_for_memory || earlier.usage.unit.is(Unit::Memory));
    });
  };

  launch_all(dut);
  for (unsigned warp = 0; warp < kWarps; ++warp) {
    dut["next_i"][warp] = next[warp] = any_usage();
    dut["other_next_i"][warp] = other_next[warp] = any_usage();
  }
  for (; dut.cycle() < 3000; dut.tick()) {
    const unsigned picked = below(kWarps), turn = any_bits() & kAllWarps;
    const unsigned checked = any_mask() & kAllWarps, others = any_mask() & kAllWarps;
    const unsigned leaving = any_bits() & kAllWarps & ~checked;
    const bool path = has_bit(turn, picked);
    const Usage second = any_usage();
    dut["next_i"][picked] = next[picked] = any_usage();
    dut["other_next_i"][picked] = other_next[picked] = any_usage();
    dut["turn_i"] = turn;
    dut["check_i"] = checked;
    dut["check_other_i"] = others;
    dut["leaving_i"] = leaving;
    dut["picked_i"] = picked;
    dut["first_i"] = next[picked];
    dut["second_i"] = second;

    unsigned blocked = 0, for_memory = 0, other_blocked = 0, drained = 0;
    for (const unsigned warp : SetBits(checked)) {
      if (waits(warp, has_bit(turn, warp), next[warp])) blocked |= bit(warp);
      if (waits(warp, has_bit(turn, warp), next[warp], true)) for_memory |= bit(warp);
    }
    for (const unsigned warp : SetBits(others)) {
      if (waits(warp, !has_bit(turn, warp), other_next[warp])) other_blocked |= bit(warp);
    }
    for (const unsigned warp : SetBits(leaving)) drained |= in_flight[warp].empty() ? bit(warp) : 0;
    dut["blocked_o"].expect(blocked);
    dut["memory_wait_o"].expect(for_memory);
    dut["other_blocked_o"].expect(other_blocked);
    dut["drained_o"].expect(drained);
    dut["second_blocked_o"].expect(waits(picked, path, second));

    const bool issues = has_bit(checked & ~blocked, picked);
    const bool pairs =
        issues && !waits(picked, path, second) && !depends_on(second, next[picked].destination);
    dut["issue_i"] = pairs ? 3 : issues ? 1 : 0;

    for (unsigned port = 0; port < kReleasePorts; ++port) {
      const unsigned warp = below(kWarps);
      auto release = any<Release>();
      release.valid = false;
      if (!in_flight[warp].empty() && one_in(14)) {
        const auto done = in_flight[warp].begin() + below(in_flight[warp].size());
        release = release_of(warp, done->usage);
        release.tag.path = done->path;
        in_flight[warp].erase(done);
      }
      dut["release_i"][port] = release;
    }
    const auto start = [&](const Usage& usage) {
      const Destination& d = usage.destination;
      if (d.width != 0 || d.predicate != kTruePredicate || d.fence)
        in_flight[picked].push_back({usage, path});
    };
    if (issues) start(next[picked]);
    if (pairs) start(second);

    const unsigned heir = one_in(2) ? picked : below(kWarps);
    const bool inherits = one_in(4), heir_path = one_in(2);
    dut["inherit_i"] = inherits;
    dut["heir_warp_i"] = heir;
    dut["heir_path_i"] = heir_path;
    for (InFlight& earlier : in_flight[heir])
      earlier.inherited |= inherits && earlier.path != heir_path;
  }
}

}  // namespace smx::tb::scoreboard
