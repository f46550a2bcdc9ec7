// Runs a lane function across a warp: finds the operands that the instruction's row lists, computes
// all 32 lanes, then keeps the results of the active ones.
#pragma once

#include "arch/arithmetic/convert_lanes.h"
#include "arch/arithmetic/float_lanes.h"
#include "arch/arithmetic/integer_lanes.h"
#include "arch/arithmetic/move_lanes.h"
#include "arch/execute.h"

namespace smx::arithmetic {

using LanePair = std::array<Lanes, 2>;

inline constexpr LanePair kZeros{};
inline constexpr Lanes kLaneBits = [] {
  Lanes bits{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) bits[lane] = bit(lane);
  return bits;
}();

constexpr uint32_t ones_in(LaneMask mask, unsigned lane) {
  return ones_if((mask & kLaneBits[lane]) != 0);
}

inline const Lanes* source(const WarpState& warp, uint8_t reg) {
  return reg == kZeroRegister ? kZeros.data() : warp.registers + reg;
}

template <unsigned kRegisters>
const Lanes* broadcast(uint64_t scalar, LanePair& storage) {
  storage[0].fill(static_cast<uint32_t>(scalar));
  if constexpr (kRegisters == 2) storage[1].fill(scalar >> 32);
  return storage.data();
}

// An operand's value in one lane, or `otherwise` if the row lacks that operand.
template <unsigned kRegisters>
Word<kRegisters> read(const Lanes* operand, unsigned lane, uint32_t otherwise) {
  if constexpr (kRegisters == 2) return uint64_t{operand[1][lane]} << 32 | operand[0][lane];
  return kRegisters == 1 ? operand[0][lane] : otherwise;
}

// Puts a lane's result in `d`, and returns its flag.
inline uint32_t keep(uint32_t value, LanePair& d, unsigned lane) {
  d[0][lane] = value;
  return 0;
}
inline uint32_t keep(uint64_t value, LanePair& d, unsigned lane) {
  d[1][lane] = value >> 32;
  return keep(static_cast<uint32_t>(value), d, lane);
}
inline uint32_t keep(Flagged result, LanePair& d, unsigned lane) {
  return keep(result.value, d, lane) | result.flag;
}
inline uint32_t keep(Truth truth, LanePair& /*d*/, unsigned /*lane*/) { return truth.ones; }

inline void write(Lanes& target, const Lanes& values, LaneMask active) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    target[lane] = choose(ones_in(active, lane), values[lane], target[lane]);
  }
}

inline void write(WarpState& warp, uint8_t predicate, LaneMask values, LaneMask active) {
  if (predicate == kTruePredicate) return;
  warp.predicates[predicate] = choose(active, values, warp.predicates[predicate]);
}

template <Opcode kOpcode>
void run_warp(const Instruction& in, WarpState& warp, LaneMask active, uint64_t scalar) {
  constexpr const OpcodeInfo& kRow = info(kOpcode);
  constexpr bool kSpecial = kRow.has(Operand::Special);
  constexpr bool kReadsCarry = kRow.has(Modifier::CarryIn);
  constexpr unsigned kA = kSpecial ? 1 : kRow.a_width();
  constexpr unsigned kB = kRow.b_width();
  constexpr unsigned kC = kRow.c_width();
  constexpr unsigned kD = kRow.d_width();

  LanePair scalars;
  const Lanes* a = kSpecial && warp.thread_ids != nullptr ? warp.thread_ids : source(warp, in.a);
  const Lanes* b = source(warp, in.b);
  const Lanes* c = source(warp, in.c);
  if (kB != 0 && in.form != Form::Register) {
    (in.form == Form::ConstantC ? c : b) = broadcast<std::max(kB, kC)>(scalar, scalars);
  }
  const uint32_t field = kSpecial ? in.immediate : in.scale;
  const LaneMask p = kReadsCarry ? warp.predicates[kCarry] : warp.read(in.p);
  const LaneMask q = warp.read(in.q);
  const Modifiers modifiers = in.modifiers;

  // Results wait here until every lane has read its sources, which D may be one of.
  LanePair results;
  LaneMask flags = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const In<kOpcode> inputs{read<kA>(a, lane, 0),
                             read<kB>(b, lane, scalar),
                             read<kC>(c, lane, field),
                             ones_in(p, lane),
                             ones_in(q, lane),
                             lane,
                             active,
                             active & p,
                             a->data(),
                             modifiers};
    flags |= keep(compute(inputs), results, lane) & kLaneBits[lane];
  }

  if (kD != 0 && in.d != kZeroRegister) {
    Lanes* d = warp.registers + in.d;
    write(d[0], results[0], active);
    if constexpr (kD == 2) write(d[1], results[1], active);
  }
  if constexpr (kRow.has(Operand::Pd) || kRow.has(Operand::Px)) {
    write(warp, in.pd, flags, active);
  } else if constexpr (kRow.has(Modifier::CarryOut)) {
    if (modifiers.has(Modifier::CarryOut)) write(warp, kCarry, flags, active);
  }
}

}  // namespace smx::arithmetic
