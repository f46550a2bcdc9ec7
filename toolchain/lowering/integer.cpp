// Integer arithmetic, carry chains included.
#include "toolchain/lowering/division.h"
#include "toolchain/lowering/site.h"

namespace smx::ptx {
namespace {

Modifiers signedness(Type type) { return only_if(!type.is_signed(), Unsigned); }

// The machine's flag for the carry that PTX holds: still there, or else made again.
Word carry_flag(Site& s) {
  const CarryState& carry = s.context.carry;
  if (!carry.flag.present() || carry.flag != s.b.carry_in_flag()) {
    s.b.sum(carry.variable, imm(~0U), with(CarryOut));
  }
  return s.b.carry_in_flag();
}

Word add_with_flags(Builder& b, Operation operation, Word carry_in, bool carry_out) {
  operation.in[kQ] = carry_in;
  operation.modifiers.set(CarryIn, carry_in.present()).set(CarryOut, carry_out);
  return b.add(operation).result().low;
}

// One link of a carry chain. `step` is an IADD or IMAD, and a 64-bit IADD is done a word at a time.
Number chain(Site& s, const Operation& step, bool carry_in, bool carry_out) {
  const Word flag = carry_in ? carry_flag(s) : Word{};
  const auto half = [&](unsigned i) {
    return make_operation(step.opcode, step.modifiers, step.in[kA + i], step.in[kB + i],
                          step.in[kC + i]);
  };
  const bool wide = step.operand(kA).is_wide();
  Number result = add_with_flags(s.b, half(0), flag, carry_out || wide);
  if (wide) result.high = add_with_flags(s.b, half(1), s.b.carry_in_flag(), carry_out);
  if (carry_out) {
    CarryState& carry = s.context.carry;
    carry.flag = s.b.carry_in_flag();
    const Operation save = make_operation(Opcode::Iadd, {}, imm(0), imm(0));
    s.b.assign(carry.variable, add_with_flags(s.b, save, carry.flag, false));
  }
  return result;
}

void lower_add(Site& s) {
  const bool carry_in = s.name().ends_with('c');
  const bool carry_out = s.take(".cc");
  const Type type = s.type("us", carry_in || carry_out ? 32 : 16);
  const Modifiers sign = only_if(s.name().starts_with("sub"), NegateB);
  const Number x = s.read(1, type);
  const Number y = s.read(2, type);
  if (carry_in || carry_out) {
    return s.write(type, chain(s, make_operation(Opcode::Iadd, sign, x, y), carry_in, carry_out));
  }
  s.write(type, s.b.sum(x, y, with(sign, only_if(type == kS32 && s.take(".sat"), Saturate))));
}

Number upper_product(Builder& b, Number x, Number y, Type type) {
  if (type.bits == 16) return b.shift_right(b.product(x, y), imm(16), false);
  if (type.bits == 32) return b.emit(Opcode::Imad, with(High, signedness(type)), x, y, imm(0));
  const auto partial = [&](Word p, Word q, Word addend) {
    return b.emit(Opcode::ImadWide, with(Unsigned), p, q, {addend, imm(0)});
  };
  const Number first = partial(x.high, y.low, partial(x.low, y.low, imm(0)).high);
  const Number second = partial(x.low, y.high, first.low);
  Number upper = b.sum(partial(x.high, y.high, first.high), {second.high, imm(0)});
  if (!type.is_signed()) return upper;
  for (const auto& [factor, other] : {std::pair{x, y}, std::pair{y, x}}) {
    const Word sign = b.widen(factor.high, true).high;
    upper = b.difference(upper, b.logic(Logic::AND, other, {sign, sign}));
  }
  return upper;
}

void lower_widening_multiply(Site& s) {
  const Type type = s.type("us", 16, 32);
  const Type result{type.kind, 2 * type.bits};
  const Number x = s.read_extended(1, type);
  const Number y = s.read_extended(2, type);
  const Number addend = s.is("mul") ? sized_imm(result.is_wide(), 0) : s.read(3, result);
  s.write(result, result.is_wide() ? s.b.emit(Opcode::ImadWide, signedness(type), x, y, addend)
                                   : s.b.emit(Opcode::Imad, {}, x, y, addend));
}

void lower_multiply(Site& s) {
  if (!s.is("madc") && s.take(".wide")) return lower_widening_multiply(s);
  const bool high = s.need_choice({".lo", ".hi"}) == 1;
  const bool carry_in = s.is("madc");
  const bool carry_out = !s.is("mul") && s.take(".cc");
  const bool chained = carry_in || carry_out;
  const Type type = s.type("us", chained ? 32 : 16);
  const Number x = high ? s.read_extended(1, type) : s.read(1, type);
  const Number y = high ? s.read_extended(2, type) : s.read(2, type);
  const Number addend = s.is("mul") ? sized_imm(type.is_wide(), 0) : s.read(3, type);
  const bool saturate = s.is("mad") && high && type == kS32 && !chained && s.take(".sat");
  Operation last;
  if (type.bits == 32 && !saturate) {
    last = make_operation(Opcode::Imad, high ? with(High, signedness(type)) : Modifiers{}, x, y,
                          addend);
  } else {
    const Number product = high ? upper_product(s.b, x, y, type) : s.b.product(x, y);
    last = make_operation(Opcode::Iadd, only_if(saturate, Saturate), product, addend);
  }
  last.wide = type.is_wide();
  s.write(type, chained ? chain(s, last, carry_in, carry_out) : s.b.add(last).result());
}

void lower_multiply_24(Site& s) {
  const bool high = s.need_choice({".lo", ".hi"}) == 1;
  const Type type = s.type("us", 32, 32);
  const Word x = s.b.extend(s.word(1), 24, type.is_signed());
  const Word y = s.b.extend(s.word(2), 24, type.is_signed());
  Number result = s.b.emit(Opcode::ImadWide, signedness(type), x, y, imm64(0));
  if (high) result = s.b.emit(Opcode::Shf, with(Right), result.low, imm(16), result.high);
  if (s.is("mad24")) {
    const bool saturate = high && type.is_signed() && s.take(".sat");
    result = s.b.sum(result.low, s.word(3), only_if(saturate, Saturate));
  }
  s.write(type, result.low);
}

void lower_dot_product(Site& s) {
  const Type first = s.type("us", 32, 32);
  const Type second = s.type("us", 32, 32);
  const unsigned terms = s.is("dp4a") ? 4 : 2;
  const unsigned skipped = terms == 2 ? 2 * s.need_choice({".lo", ".hi"}) : 0;
  const auto element = [&](size_t operand, Type type, unsigned bits, unsigned index) {
    return s.b.word(Opcode::Bfe, signedness(type), s.word(operand), imm(bits << 8 | bits * index));
  };
  Word total = s.word(3);
  for (unsigned i = 0; i < terms; ++i) {
    const Word x = element(1, first, 32 / terms, i);
    total = s.b.word(Opcode::Imad, {}, x, element(2, second, 8, skipped + i), total);
  }
  s.write(kU32, total);
}

void lower_integer_divide(Site& s) {
  const Type type = s.type("us");
  const Number x = s.read_extended(1, type);
  const Number y = s.read_extended(2, type);
  s.write(type, divide_integers(s.b, x, y, type.is_signed(), s.is("rem")));
}

void lower_integer_extreme(Site& s) {
  const Type type = s.type("us");
  const Number x = s.read_extended(1, type);
  s.write(type, s.b.extreme(s.is("max"), x, s.read_extended(2, type), type.is_signed()));
}

void lower_absolute_difference(Site& s) {
  const Type type = s.type("us");
  const Number x = s.read_extended(1, type);
  const Number y = s.read_extended(2, type);
  const Number larger = s.b.extreme(true, x, y, type.is_signed());
  const Number distance = s.b.difference(larger, s.b.extreme(false, x, y, type.is_signed()));
  s.write(type, s.b.sum(distance, s.read(3, type)));
}

void lower_integer_sign(Site& s) {
  const Type type = s.type("s");
  s.write(type,
          s.is("neg") ? s.b.negative(s.read(1, type)) : magnitude(s.b, s.read_extended(1, type)));
}

}  // namespace

void add_integer_handlers(Handlers& handlers) {
  for (const char* name : {"add", "addc", "sub", "subc"}) handlers[name] = lower_add;
  for (const char* name : {"mul", "mad", "madc"}) handlers[name] = lower_multiply;
  for (const char* name : {"mul24", "mad24"}) handlers[name] = lower_multiply_24;
  for (const char* name : {"dp4a", "dp2a"}) handlers[name] = lower_dot_product;
  for (const char* name : {"div", "rem"}) handlers[name] = lower_integer_divide;
  for (const char* name : {"min", "max"}) handlers[name] = lower_integer_extreme;
  for (const char* name : {"neg", "abs"}) handlers[name] = lower_integer_sign;
  handlers["sad"] = lower_absolute_difference;
}

}  // namespace smx::ptx
