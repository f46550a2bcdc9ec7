// The issue stage, against a diary of when each unit is next free, and the table of stall reasons.
#include "arch/stall.h"
#include "cpp_tb/units/harness/instructions.h"

namespace smx::tb::issue_stage {

using enum Opcode;

SMX_CASE(a_lone_warp_issues_at_its_units_rate) {
  dut["interval_i"] = 1;
  for (const char* state : {"resident_i", "running_i", "fetched_i"}) dut[state] = bit(0);
  for (const auto& [opcode, period] :
       {std::pair{Fadd, 1}, {Dadd, 2}, {Mufu, 4}, {Shfl, 4}, {Shl, 2}, {Imad, 4}, {ImadWide, 8}}) {
    dut["first_i"] = decoded(opcode);
    dut["next_i"][0] = decoded(opcode).usage;
    for (int cycle = 0; cycle < 16; ++cycle, dut.tick()) {
      dut["picks_i"] = dut["ready_o"].value();
      dut["issue_o"].expect(cycle % period == 0);
      if (cycle % period != 0) dut["stall_o"].expect(Stall::UnitBusy);
    }
  }
}

SMX_CASE(random_warps) {
  constexpr std::array<unsigned, 6> kCyclesInUnit{1, 2, 4, 4, 0, 0};
  std::array<uint64_t, 6> unit_free_at{};
  uint64_t throttle_ends = 0, interval_ends = 0;
  unsigned parked = 0;  // Warps whose constant missed wait until the cache is no longer busy.
  std::array<Decoded, kWarps> next;
  const auto draw = [] { return decoded(any_instruction(any_opcode())); };
  const auto some = [](unsigned warps, unsigned odds) {
    unsigned chosen = 0;
    for (const unsigned warp : SetBits(warps)) chosen |= one_in(odds) ? bit(warp) : 0;
    return chosen;
  };
  for (unsigned warp = 0; warp < kWarps; ++warp) dut["next_i"][warp] = (next[warp] = draw()).usage;

  for (; dut.cycle() < 6000; dut.tick()) {
    const uint64_t now = dut.cycle();
    const unsigned resident = some(kAllWarps, one_of({2, 6, 16})) | parked;
    const unsigned exited = some(resident & ~parked, 8);
    const unsigned resolving = some(resident & ~exited & ~parked, 8);
    const unsigned at_barrier = some(resident & ~exited & ~resolving & ~parked, 8);
    const unsigned running = resident & ~exited & ~resolving & ~at_barrier;
    const unsigned fetched = kAllWarps & ~some(kAllWarps & ~parked, 8);
    const unsigned blocked = some(running & fetched & ~parked, 3), for_memory = some(blocked, 2);
    const unsigned queued = some(resident, 2), owing = some(resident, 6);
    const unsigned interval = one_of({1, 1, 1, 2, 8});
    const bool collector_busy = one_in(12), queue_open = !one_in(3);
    const bool constant_hit = !one_in(3), constant_busy = one_in(2);
    dut["resident_i"] = resident;
    dut["exited_i"] = exited;
    dut["resolving_i"] = resolving;
    dut["running_i"] = running;
    dut["fetched_i"] = fetched;
    dut["blocked_i"] = blocked;
    dut["memory_wait_i"] = for_memory;
    dut["queued_i"] = queued;
    dut["owing_i"] = owing;
    dut["interval_i"] = interval;
    dut["collector_busy_i"] = collector_busy;
    dut["memory_queue_open_i"] = queue_open;
    dut["constant_hit_i"] = constant_hit;
    dut["constant_busy_i"] = constant_busy;

    const auto has_unit = [&](const Usage& usage) {
      if (usage.unit.is(Unit::Memory)) return queue_open;
      return now >= unit_free_at[usage.unit] && (usage.throttle == 0 || now >= throttle_ends);
    };
    constexpr Stall kReady = Stall::Idle;  // A warp that is resident is never idle.
    const auto reason_of = [&](unsigned warp) {
      const Usage& usage = next[warp].usage;
      if (has_bit(exited, warp)) return Stall::Drain;
      if (has_bit(at_barrier, warp)) return Stall::Barrier;
      if (has_bit(resolving, warp)) return Stall::Branch;
      if (!has_bit(fetched, warp)) return Stall::Fetch;
      if (has_bit(blocked, warp))
        return has_bit(for_memory, warp) ? Stall::Memory : Stall::Dependency;
      if (has_bit(parked, warp)) return Stall::Constant;
      if (has_bit(owing, warp)) return Stall::Replay;
      if (collector_busy || now < interval_ends) return Stall::UnitBusy;
      if (has_unit(usage) && !(usage.global_store && has_bit(queued, warp))) return kReady;
      return usage.unit.is(Unit::Memory) ? Stall::MemoryQueue : Stall::UnitBusy;
    };
    unsigned ready = 0, replaying = 0;
    Stall stall = resident == 0 ? Stall::Idle : collector_busy ? Stall::RegisterBank : Stall::Drain;
    for (const unsigned warp : SetBits(resident)) {
      const Stall reason = reason_of(warp);
      if (reason == kReady) ready |= bit(warp);
      if (reason == Stall::Replay) replaying |= bit(warp);
      stall = std::min(stall, reason);
    }

    const unsigned last_issued = below(kWarps);
    const unsigned picked = ready != 0 ? any_member(ready) : below(kWarps);
    const Decoded first = next[picked], second = draw();
    const bool may_pair = one_in(2) && !first.usage.unit.is(Unit::Control) &&
                          first.usage.unit != second.usage.unit &&
                          (first.usage.throttle == 0 || second.usage.throttle == 0);
    dut["picked_i"] = picked;
    dut["last_issued_i"] = last_issued;
    dut["first_i"] = first;
    dut["second_i"] = second;
    dut["may_pair_i"] = may_pair;

    const bool picks = ready != 0 && !one_in(8);
    dut["picks_i"] = picks;
    unsigned loading = 0;
    for (const unsigned warp : SetBits(ready)) loading |= next[warp].usage.far_load << warp;
    dut["loading_o"].expect(loading);

    const bool issues = picks && (constant_hit || !first.uses_constant);
    const bool second_fits = picks && may_pair && has_unit(second.usage);
    const bool pairs = issues && second_fits && (constant_hit || !second.uses_constant);
    dut["ready_o"].expect(ready);
    dut["replaying_o"].expect(replaying);
    dut["issue_o"].expect(pairs ? 3 : issues ? 1 : 0);
    dut["constant_read_o"].expect((picks && first.uses_constant) ||
                                  (second_fits && second.uses_constant));
    if (!issues)
      dut["stall_o"].expect(picks ? Stall::Constant : ready != 0 ? Stall::Policy : stall);
    unsigned shown = picks ? picked : ready != 0 ? lowest_bit(ready) : last_issued;
    if (ready == 0 && stall != Stall::RegisterBank) {
      for (shown = 0; shown < kWarps; ++shown) {
        if (has_bit(resident, shown) && reason_of(shown) == stall) break;
      }
    }
    if (resident != 0) dut["shown_o"].expect(shown);

    const auto occupy = [&](const Usage& usage) {
      unit_free_at[usage.unit] = now + kCyclesInUnit[usage.unit];
      if (usage.throttle != 0) throttle_ends = now + usage.throttle;
      interval_ends = now + interval;
    };
    if (issues) occupy(first.usage);
    if (pairs) occupy(second.usage);
    if (!constant_busy) parked = 0;
    if (picks && !issues) parked |= bit(picked);
    const unsigned idle = (picked + 1) % kWarps;
    if (!has_bit(resident, idle)) dut["next_i"][idle] = (next[idle] = draw()).usage;
  }
}

}  // namespace smx::tb::issue_stage
