// Drives lane_bench.sv for one clock.
#include "tests/arithmetic/rtl_lane.h"

#include "Vlane_bench.h"
#include "tests/arithmetic/random_trial.h"

namespace smx::test {
namespace {

uint64_t noisy_operand(uint64_t value, unsigned width) {
  return width == 2 ? value : random_bits() << 32 | static_cast<uint32_t>(value);
}

// In the SM, modifier bits that a row does not list hold its other fields.
uint16_t noisy_modifiers(const LaneInputs& in, const OpcodeInfo& row) {
  constexpr unsigned kModifierBits = 14;
  constexpr unsigned kScaleBit = 6;
  Modifiers modifiers(random_bits() % (1U << kModifierBits));
  for (const Modifier modifier : row.modifiers)
    modifiers.set(modifier, in.modifiers.value(modifier));
  if (!row.has(Operand::Scale)) return modifiers.bits();
  return (modifiers.bits() & ~(31U << kScaleBit)) | in.scale << kScaleBit;
}

}  // namespace

LaneOutputs rtl_lane(const LaneInputs& in) {
  static VerilatedContext context;
  static Vlane_bench bench(&context);
  const OpcodeInfo& row = info(in.opcode);
  bench.unit_i = static_cast<uint8_t>(unit_of(in.opcode));
  bench.opcode_i = static_cast<uint8_t>(in.opcode);
  bench.mods_i = noisy_modifiers(in, row);
  bench.a_i = noisy_operand(in.a, row.a_width());
  bench.b_i = noisy_operand(in.b, row.b_width());
  bench.c_i = noisy_operand(in.c, row.c_width());
  bench.p_i = in.p;
  bench.q_i = in.q;
  bench.lane_i = in.lane;
  bench.active_i = in.active;
  bench.ballot_i = in.ballot;
  for (const bool level : {false, true}) {
    bench.clk_i = level;
    bench.eval();
  }
  return {bench.d_o, bench.pd_o != 0};
}

}  // namespace smx::test
