// Fetch and decode. Each warp must be offered the instructions at its PC, as arch/ describes them.
#include "arch/kernel.h"
#include "cpp_tb/units/harness/instructions.h"

namespace smx::tb::instruction_buffer {

// Fields that an instruction has no use for may hold anything.
void expect_instruction(const Port& port, const Instruction& in) {
  using enum Operand;
  const OpcodeInfo& row = info(in.opcode);
  const auto got = port.as<Decoded>();
  Decoded wanted = decoded(in);
  const bool has_offset = wanted.bytes != 0 || row.has(Target) || row.has(Long) || row.has(Special);
  if (!has_offset && in.form == Form::Register) wanted.immediate = got.immediate;
  if (!wanted.uses_constant && row.space != Space::Constant) wanted.bank = got.bank;
  if (wanted.bytes == 0) wanted.bytes = got.bytes;
  Destination& d = wanted.usage.destination;
  if (d.width == 0) d.number = got.usage.destination.number;
  port.expect(wanted);
}

void launch(Dut& dut, unsigned warp, unsigned pc) {
  dut["launch_i"] = true;
  dut["launch_warp_i"] = warp;
  dut["launch_pc_i"] = pc;
  dut.tick();
  dut["launch_i"] = false;
}

SMX_CASE(a_warp_that_missed_waits_for_the_cache) {
  launch(dut, 2, 5);
  dut["alive_i"] = bit(2);
  dut["cache_busy_i"] = true;
  dut["fetch_address_o"].expect(kCodeBase + 5 * 8);
  dut.tick(3);
  dut["fetch_o"].expect(false);
  dut["cache_busy_i"] = false;
  dut.tick();
  dut["fetch_o"].expect(true);
}

SMX_CASE(random_programs) {
  std::vector<Instruction> code(4096);  // It repeats through all of the PCs.
  for (Instruction& in : code) in = any_instruction(any_opcode(), 252);
  const auto at = [&](unsigned pc) { return code[pc % code.size()]; };
  struct Path {
    unsigned pc = 0, buffered = 0;
  };
  std::array<std::array<Path, 2>, kWarps> paths{};
  for (unsigned warp = 0; warp < kWarps; ++warp) {
    paths[warp].fill({below(1 << 23)});
    launch(dut, warp, paths[warp][0].pc);
  }

  for (unsigned parked = 0; dut.cycle() < 5000; dut.tick()) {
    const unsigned turn = any_bits() & kAllWarps, dual = one_in(2) ? any_bits() & kAllWarps : 0;
    const auto current = [&](unsigned warp) -> Path& { return paths[warp][has_bit(turn, warp)]; };
    const auto other = [&](unsigned warp) -> Path& { return paths[warp][!has_bit(turn, warp)]; };
    const unsigned picked = below(kWarps), jumping = below(kWarps), shown = below(kWarps);
    const unsigned jumping_path = below(2), pops = std::min(current(picked).buffered, below(3));
    const bool hits = !one_in(6), cache_busy = one_in(2), jumps = jumping != picked && one_in(4);
    Path& jumper = paths[jumping][jumping_path];
    const unsigned target = one_in(2) ? jumper.pc : below(1 << 23);

    // The arbiter has a bench of its own, so here only one of the warps with room is alive.
    unsigned fetched = 0, other_fetched = 0, has_room = 0;
    const auto other_has_room = [&](unsigned warp) {
      return has_bit(dual, warp) && other(warp).buffered <= 4;
    };
    for (unsigned warp = 0; warp < kWarps; ++warp) {
      if (current(warp).buffered != 0) fetched |= bit(warp);
      if (other(warp).buffered != 0) other_fetched |= bit(warp) & dual;
      if (current(warp).buffered <= 4 || other_has_room(warp)) has_room |= bit(warp) & ~parked;
    }
    const unsigned warp = below(kWarps);
    const bool fetches = has_bit(has_room, warp);
    Path& fetching = other_has_room(warp) ? other(warp) : current(warp);
    const unsigned fetch_pc = fetching.pc + fetching.buffered;
    std::array<uint64_t, 4> words{};
    for (unsigned n = 0; n < 4; ++n) words[n] = encode(at(fetch_pc / 4 * 4 + n));

    dut["turn_i"] = turn;
    dut["dual_i"] = dual;
    dut["alive_i"] = bit(warp) | (any_bits() & kAllWarps & ~has_room);
    dut["last_issued_i"] = below(kWarps);
    dut["fetch_hit_i"] = hits;
    dut["fetch_words_i"] = words;
    dut["cache_busy_i"] = cache_busy;
    dut["picked_i"] = picked;
    dut["pop_i"] = pops;
    dut["jump_i"] = jumps;
    dut["jump_warp_i"] = jumping;
    dut["jump_path_i"] = jumping_path;
    dut["jump_pc_i"] = target;
    dut["saved_warp_i"] = jumping;
    dut["shown_warp_i"] = shown;

    Path& issuing = current(picked);
    dut["fetch_o"].expect(fetches);
    if (fetches) dut["fetch_address_o"].expect(kCodeBase + 8 * fetch_pc);
    dut["fetched_o"].expect(fetched);
    dut["other_fetched_o"].expect(other_fetched);
    dut["pc_o"].expect(issuing.pc);
    dut["saved_pc_o"].expect(current(jumping).pc);
    dut["shown_pc_o"].expect(current(shown).pc);
    dut["has_second_o"].expect(issuing.buffered > 1);
    if (issuing.buffered > 0) {
      expect_instruction(dut["first_o"], at(issuing.pc));
      dut["next_o"][picked].expect(dut["first_o"].as<Decoded>().usage);
    }
    if (issuing.buffered > 1) expect_instruction(dut["second_o"], at(issuing.pc + 1));
    if (has_bit(other_fetched, shown)) {
      const auto usage = dut["other_next_o"][shown].as<Usage>();
      const Usage wanted = decoded(at(other(shown).pc)).usage;
      check(usage.unit == wanted.unit && same(usage.sources, wanted.sources),
            "the other path's next instruction");
    }

    if (!cache_busy) parked = 0;
    if (fetches && hits) fetching.buffered += 4 - fetch_pc % 4;
    if (fetches && !hits) parked |= bit(warp);
    issuing.pc += pops;
    issuing.buffered -= pops;
    if (jumps && target != jumper.pc) jumper = {target};
  }
}

}  // namespace smx::tb::instruction_buffer
