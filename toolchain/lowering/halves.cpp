// FP32 has over twice the digits of FP16, so a sum or product that is rounded twice is still right.
#include "toolchain/lowering/halves.h"

#include "toolchain/lowering/reals.h"

namespace smx::ptx {
namespace {

constexpr Type kHalf{Type::Kind::Bits, 16};

Word to_single(Builder& b, Word half) { return b.word(Opcode::F32FromF16, {}, half); }
Word to_half(Builder& b, Number single) { return b.word(Opcode::F16FromF32, {}, single); }

Word flushed(Builder& b, Word half) {
  const Word is_tiny = b.compare(IntCompare::EQ, b.logic(Logic::AND, half, imm(0x7c00)), imm(0));
  return b.select(is_tiny, b.logic(Logic::AND, half, imm(0x8000)), half).low;
}

// Writes `compute` of the FP32 operands of each half.
void for_each_half(Site& s, unsigned operands, bool flush,
                   const std::function<Number(const std::vector<Word>&)>& compute) {
  const bool is_pair = s.take(".f16x2");
  if (!is_pair) s.need(".f16");
  std::array<Word, 2> results;
  for (unsigned half = 0; half < (is_pair ? 2 : 1); ++half) {
    std::vector<Word> inputs;
    for (unsigned i = 1; i <= operands; ++i)
      inputs.push_back(read_half(s, i, is_pair, half, flush));
    results[half] = to_half(s.b, compute(inputs));
    if (flush) results[half] = flushed(s.b, results[half]);
  }
  if (!is_pair) return s.write(kHalf, results[0]);
  s.write(kU32, s.b.with_field(results[0], 16, 16, results[1]));
}

void lower_half_add_or_multiply(Site& s) {
  s.take(".rn");
  const Modifiers modifiers = with(s.take_flag(".sat", Saturate), only_if(s.is("sub"), NegateB));
  for_each_half(s, 2, s.take(".ftz"), [&](const std::vector<Word>& x) {
    return s.b.emit(s.is("mul") ? Opcode::Fmul : Opcode::Fadd, modifiers, x[0], x[1]);
  });
}

// Of an inexact result's two neighbours, the odd one can safely be rounded again.
void lower_half_fma(Site& s) {
  Builder& b = s.b;
  const Reals f{b, false};
  s.need(".rn");
  const bool saturate = s.take(".sat");
  for_each_half(s, 3, s.take(".ftz"), [&](const std::vector<Word>& x) {
    const Number below = f.fma(x[0], x[1], x[2], Round::RM);
    const Word is_odd = b.compare(IntCompare::NE, b.logic(Logic::AND, below, imm(1)), imm(0));
    const Number odd = b.select(is_odd, below, f.fma(x[0], x[1], x[2], Round::RP));
    return saturate ? f.add(odd, imm(0), with(Saturate)) : odd;
  });
}

void lower_half_sign(Site& s) {
  for_each_half(s, 1, s.take(".ftz"), [&](const std::vector<Word>& x) {
    return s.b.emit(Opcode::Fadd, with(s.is("neg") ? NegateA : AbsA), x[0], imm(kSignBit));
  });
}

void lower_half_extreme(Site& s) {
  for_each_half(s, 2, s.take(".ftz"), [&](const std::vector<Word>& x) {
    return Reals{s.b, false}.extreme(s.is("max"), x[0], x[1]);
  });
}

void lower_half_function(Site& s) {
  s.need(".approx");
  for_each_half(s, 1, false, [&](const std::vector<Word>& x) {
    return s.is("ex2") ? s.b.emit(Opcode::Mufu, with(Function::EX2), x[0])
                       : Reals{s.b, false}.tanh(x[0]);
  });
}

}  // namespace

Word add_halves(Builder& b, Word x, Word y) {
  const Word first = to_single(b, x);
  return to_half(b, b.emit(Opcode::Fadd, {}, first, to_single(b, y)));
}

Word read_half(Site& s, size_t index, bool is_pair, unsigned half, bool flush) {
  const Word bits =
      s.b.shift_right(s.read(index, is_pair ? kU32 : kHalf), imm(16 * half), false).low;
  return to_single(s.b, flush ? flushed(s.b, bits) : bits);
}

void add_half_handlers(Handlers& handlers) {
  for (const char* name : {"add", "sub", "mul"}) handlers[name] = lower_half_add_or_multiply;
  for (const char* name : {"neg", "abs"}) handlers[name] = lower_half_sign;
  for (const char* name : {"ex2", "tanh"}) handlers[name] = lower_half_function;
  for (const char* name : {"min", "max"}) handlers[name] = lower_half_extreme;
  handlers["fma"] = lower_half_fma;
}

}  // namespace smx::ptx
