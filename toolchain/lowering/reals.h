// Writes float arithmetic of one width, so that a sequence serves both FP32 and FP64.
#pragma once

#include <bit>
#include <numbers>

#include "toolchain/ir/builder.h"

namespace smx::ptx {

struct Reals {
  Builder& b;
  bool wide;

  // `value` must be exact in the format.
  Number constant(double value) const {
    return wide ? imm64(std::bit_cast<uint64_t>(value))
                : imm(std::bit_cast<uint32_t>(static_cast<float>(value)));
  }

  Number add(Number x, Number y, Modifiers modifiers = {}) const {
    return b.emit(wide ? Opcode::Dadd : Opcode::Fadd, modifiers, x, y);
  }
  Number multiply(Number x, Number y, Modifiers modifiers = {}) const {
    return b.emit(wide ? Opcode::Dmul : Opcode::Fmul, modifiers, x, y);
  }
  Number fma(Number x, Number y, Number z, Round round = Round::RN) const {
    return b.emit(wide ? Opcode::Dfma : Opcode::Ffma, with(round), x, y, z);
  }
  // z - x * y, rounded once.
  Number residual(Number x, Number y, Number z) const {
    return b.emit(wide ? Opcode::Dfma : Opcode::Ffma, with(NegateA), x, y, z);
  }
  Number extreme(bool maximum, Number x, Number y, Modifiers modifiers = {}) const {
    if (wide) return b.emit(maximum ? Opcode::Dmax : Opcode::Dmin, modifiers, x, y);
    return b.emit(maximum ? Opcode::Fmax : Opcode::Fmin, modifiers, x, y);
  }

  Word magnitude_is(FloatCompare relation, Number x, double bound) const {
    return b.compare(relation, x, constant(bound), with(AbsA));
  }

  // The special-function unit's estimate of RCP or RSQ. It takes subnormals as zero.
  Number estimate(Function function, Number x) const {
    using enum Function;
    if (!wide) return b.emit(Opcode::Mufu, with(function, Flush), x);
    return {imm(0), b.word(Opcode::Mufu, with(function == RCP ? RCP64H : RSQ64H), x.high)};
  }

  // In FP32: 1 - 2 / (e^2x + 1), or x itself where that would cancel.
  Number tanh(Number x) const {
    const Number power = b.emit(Opcode::Mufu, with(Function::EX2),
                                multiply(x, constant(2 * std::numbers::log2e_v<float>)));
    const Number share = estimate(Function::RCP, add(power, constant(1)));
    const Number curve = residual(share, constant(2), constant(1));
    return b.select(magnitude_is(FloatCompare::LT, x, 0x1p-6), x, curve);
  }
};

}  // namespace smx::ptx
