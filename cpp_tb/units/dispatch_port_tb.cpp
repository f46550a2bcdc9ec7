// A dispatch port, against what the instruction set says of guards, bases and shared operands.
#include "arch/execute.h"
#include "cpp_tb/units/harness/instructions.h"

namespace smx::tb::dispatch_port {

SMX_CASE(a_negated_guard_leaves_the_other_active_lanes) {
  dut["valid_i"] = true;
  dut["instruction_i"] = decoded({.guard = {2, true}});
  dut["active_i"] = 0x00ff;
  dut["predicates_i"] = std::array<LaneMask, kPredicates>{0, 0, 0x0f0f};
  check_equal(dut["operation_o"].as<Operation>().lanes, 0x00f0, "the lanes that run");
}

SMX_CASE(random_instructions) {
  for (; dut.cycle() < 4000; dut.tick()) {
    Instruction in = any_instruction(one_in(10) ? Opcode::S2r : any_opcode());
    if (in.opcode == Opcode::Bra) in.side_length = any_bits();
    const Decoded instruction = decoded(in);
    const auto context = any<WarpContext>();
    const unsigned sm = below(64), warp = below(kWarps), pc = below(1 << 24);
    const uint64_t clock = any_bits();
    const LaneMask active = any_mask();
    const bool shared_alu = one_in(2), path = one_in(2);
    std::array<uint32_t, 4> constants{};
    for (uint32_t& word : constants) word = any_bits();
    WarpState state;
    for (LaneMask& predicate : state.predicates) predicate = any_bits();
    dut["valid_i"] = true;
    dut["sm_i"] = sm;
    dut["cycle_i"] = clock;
    dut["instruction_i"] = instruction;
    dut["shared_alu_i"] = shared_alu;
    dut["warp_i"] = warp;
    dut["path_i"] = path;
    dut["pc_i"] = pc;
    dut["context_i"] = context;
    dut["active_i"] = active;
    dut["predicates_i"] = state.predicates;
    dut["constants_i"] = constants;
    state.predicates[kTruePredicate] = kAllLanes;

    Operation wanted;
    wanted.tag.warp = warp;
    wanted.tag.path = path;
    wanted.tag.pc = pc;
    wanted.tag.register_base = context.register_base;
    wanted.tag.destination = instruction.usage.destination;
    wanted.opcode = in.opcode;
    wanted.mods = instruction.mods;
    wanted.unit = instruction.usage.unit;
    wanted.shared_alu = shared_alu;
    wanted.space = instruction.space;
    wanted.action = instruction.action;
    wanted.bytes = instruction.bytes;
    wanted.bank = in.bank;
    wanted.immediate = in.immediate;
    wanted.side_length = in.side_length;
    wanted.p = instruction.p.index == kCarry ? state.predicates[kCarry] : state.read(in.p);
    wanted.q = state.read(in.q);
    wanted.lanes = active & state.read(in.guard);
    if (wanted.space.is(Space::Shared)) wanted.base = context.shared_base;
    if (wanted.space.is(Space::Local)) wanted.base = context.local_base;
    if (wanted.space.is(Space::Constant)) wanted.base = context.constant_base[in.bank];
    dut["operation_o"].expect(wanted);

    const uint64_t scalar = dut["scalar_o"].value();
    if (instruction.uses_constant) {
      const unsigned word = in.immediate / 4 % 4;
      check_equal(scalar & 0xffffffff, constants[word], "a constant");
      if (word % 2 == 0) check_equal(scalar >> 32, constants[word + 1], "a constant's upper word");
    } else if (in.opcode == Opcode::S2r) {
      const auto& id = context.block_id;
      const std::array<uint64_t, kSpecialRegisters.size()> specials{
          0, 0, 0, 0, id[0], id[1], id[2], 4 * warp, sm, clock & 0xffffffff, clock >> 32};
      check_equal(scalar, specials[in.immediate], "a special register");
    } else if (in.opcode == Opcode::Lepc) {
      check_equal(scalar, (pc + in.immediate) % (1 << 24), "a label's PC");
    } else {
      check_equal(scalar, immediate_scalar(in), "an immediate");
    }
  }
}

}  // namespace smx::tb::dispatch_port
