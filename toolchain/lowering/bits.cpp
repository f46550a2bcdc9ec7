// Logic, shifts and bit fields.
#include <array>

#include "toolchain/lowering/site.h"

namespace smx::ptx {
namespace {

// The lowest `count` bits set.
Number low_ones(Builder& b, bool wide, Word count) {
  return b.complement(b.shift_left(sized_imm(wide, ~0ULL), count));
}

Word masked(Builder& b, Word word, uint32_t mask) {
  return b.logic(Logic::AND, word, imm(mask)).low;
}

// Position and length, as BFE and BFI take them.
Word field(Builder& b, Word position, Word length) {
  return b.word(Opcode::Bfi, {}, length, imm(0x0808), position);
}

void lower_logic(Site& s) {
  const Type type = s.type("bp");
  const Logic logic = s.is("and") ? Logic::AND : s.is("or") ? Logic::OR : Logic::XOR;
  const Number x = s.read(1, type);
  if (s.is("not")) return s.write(type, type.is_predicate() ? !x.low : s.b.complement(x));
  const Number y = s.read(2, type);
  s.write(type, type.is_predicate() ? s.b.combine(logic, x.low, y.low) : s.b.logic(logic, x, y));
}

void lower_logical_not(Site& s) {
  const Type type = s.type("b");
  const Number zero = sized_imm(type.is_wide(), 0);
  const Word is_zero = s.b.compare(IntCompare::EQ, s.read_extended(1, type), zero);
  s.write(type, s.b.select(is_zero, sized_imm(type.is_wide(), 1), zero));
}

// f = f0 xor (x and (f0 xor f1)), where f0 and f1 are f with its first input x at 0 and at 1.
Number apply_table(Builder& b, unsigned table, const Word* inputs, unsigned count) {
  if (count == 0) return imm(table != 0 ? ~0U : 0);
  const unsigned rows = 1U << (count - 1);
  const unsigned at_zero = table % (1U << rows);
  const Number base = apply_table(b, at_zero, inputs + 1, count - 1);
  const Number change = apply_table(b, at_zero ^ table >> rows, inputs + 1, count - 1);
  return b.logic(Logic::XOR, base, b.logic(Logic::AND, inputs[0], change));
}

void lower_three_input_logic(Site& s) {
  const Type type = s.type("b", 32, 32);
  const std::array inputs{s.word(1), s.word(2), s.word(3)};
  const Word table = s.word(4);
  if (!table.is_immediate() || table.bits > 0xff) s.fail("its table must be a literal byte");
  const Number result = apply_table(s.b, table.bits, inputs.data(), inputs.size());
  const auto logic = s.take_choice({".and", ".or"});
  if (!logic) return s.write(type, result);
  const Word is_set = s.b.compare(IntCompare::NE, result, imm(0));
  s.write_pair(type, result, s.b.combine(static_cast<Logic>(*logic), is_set, s.predicate(5)));
}

void lower_shift(Site& s) {
  const Type type = s.type(s.is("shl") ? "b" : "bus");
  const Word count = s.word(2);
  s.write(type, s.is("shl") ? s.b.shift_left(s.read(1, type), count)
                            : s.b.shift_right(s.read_extended(1, type), count, type.is_signed()));
}

void lower_funnel_shift(Site& s) {
  const Type type = s.type("b", 32, 32);
  const Modifiers modifiers = with(only_if(s.need_choice({".l", ".r"}) == 1, Right),
                                   only_if(s.need_choice({".clamp", ".wrap"}) == 1, Wrap));
  const std::array inputs{s.word(1), s.word(2), s.word(3)};
  s.write(type, s.b.emit(Opcode::Shf, modifiers, inputs[0], inputs[2], inputs[1]));
}

void lower_permute(Site& s) {
  // For each mode, the four selectors that the low two bits of the control choose from.
  static constexpr std::array<uint64_t, 6> kSelectors{0x6543'5432'4321'3210, 0x0123'7012'6701'5670,
                                                      0x3333'2222'1111'0000, 0x3333'3222'3211'3210,
                                                      0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const Type type = s.type("b", 32, 32);
  std::array inputs{s.word(1), s.word(2), s.word(3)};
  if (const auto mode = s.take_choice({".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"})) {
    const Word position = s.b.shift_left(masked(s.b, inputs[2], 3), imm(4)).low;
    inputs[2] = s.b.shift_right(imm64(kSelectors.at(*mode)), position, false).low;
  }
  s.write(type, s.b.emit(Opcode::Prmt, {}, inputs[0], inputs[2], inputs[1]));
}

void lower_extract(Site& s) {
  const Type type = s.type("us", 32);
  const Number x = s.read(1, type);
  const Word position = s.word(2);
  const Word length = s.word(3);
  Builder& b = s.b;
  if (!type.is_wide()) {
    const Modifiers modifiers = only_if(!type.is_signed(), Unsigned);
    return s.write(type, b.emit(Opcode::Bfe, modifiers, x, field(b, position, length)));
  }
  const Number lowered = b.shift_right(x, masked(b, position, 0xff), type.is_signed());
  const Number kept = b.extreme(false, masked(b, length, 0xff), imm(64), false);
  const Word spare = b.difference(imm(64), kept).low;
  s.write(type, b.shift_right(b.shift_left(lowered, spare), spare, type.is_signed()));
}

void lower_insert(Site& s) {
  const Type type = s.type("b", 32);
  const Number x = s.read(1, type);
  const Number base = s.read(2, type);
  const Word position = s.word(3);
  const Word length = s.word(4);
  Builder& b = s.b;
  if (!type.is_wide()) {
    return s.write(type, b.emit(Opcode::Bfi, {}, x, field(b, position, length), base));
  }
  const Word shift = masked(b, position, 0xff);
  const Number mask = b.shift_left(low_ones(b, true, masked(b, length, 0xff)), shift);
  const Number inserted = b.logic(Logic::AND, b.shift_left(x, shift), mask);
  s.write(type, b.logic(Logic::OR, inserted, b.logic(Logic::AND, base, b.complement(mask))));
}

// The operand of bmsk or szext as a shift count.
Word count_operand(Site& s, size_t index, bool wraps) {
  return wraps ? masked(s.b, s.word(index), 31) : s.word(index);
}

void lower_mask(Site& s) {
  const Type type = s.type("b", 32, 32);
  const bool wraps = s.need_choice({".clamp", ".wrap"}) == 1;
  const Number ones = low_ones(s.b, false, count_operand(s, 2, wraps));
  s.write(type, s.b.shift_left(ones, count_operand(s, 1, wraps)));
}

void lower_extend(Site& s) {
  const Type type = s.type("us", 32, 32);
  const bool wraps = s.need_choice({".clamp", ".wrap"}) == 1;
  const Word length = s.b.extreme(false, count_operand(s, 2, wraps), imm(32), false).low;
  const Word whole_field = s.b.shift_left(length, imm(8)).low;
  s.write(type,
          s.b.emit(Opcode::Bfe, only_if(!type.is_signed(), Unsigned), s.word(1), whole_field));
}

void lower_count_ones(Site& s) {
  const Number x = s.read(1, s.type("b", 32));
  const Word low = s.b.word(Opcode::Popc, {}, x.low);
  s.write(kU32, x.is_wide() ? s.b.sum(low, s.b.word(Opcode::Popc, {}, x.high)) : low);
}

void lower_reverse(Site& s) {
  const Type type = s.type("b", 32);
  const Number x = s.read(1, type);
  const Word low = s.b.word(Opcode::Brev, {}, x.low);
  s.write(type, x.is_wide() ? Number{s.b.word(Opcode::Brev, {}, x.high), low} : low);
}

// The position of the top bit that is not a sign bit, or -1.
Word top_bit(Builder& b, Number x, bool is_signed) {
  if (!x.is_wide()) return b.word(Opcode::Flo, only_if(!is_signed, Unsigned), x);
  const Word sign = b.widen(x.high, is_signed).high;
  x = b.logic(Logic::XOR, x, {sign, sign});
  const Number upper = b.logic(Logic::OR, top_bit(b, x.high, false), imm(32));
  return b.extreme(true, upper, top_bit(b, x.low, false), true).low;
}

void lower_find_top(Site& s) {
  const Type type = s.type(s.is("clz") ? "b" : "us", 32);
  const Word top = top_bit(s.b, s.read(1, type), type.is_signed());
  const Number from_top = s.b.difference(imm(type.bits - 1), top);
  if (s.is("clz")) return s.write(kU32, from_top);
  if (!s.take(".shiftamt")) return s.write(kU32, top);
  s.write(kU32, s.b.select(s.b.compare(IntCompare::EQ, top, imm(~0U)), top, from_top));
}

// A downward search is an upward one in the reversed mask. The bit is then found by bisection.
void lower_find_nth(Site& s) {
  const Type type = s.type("b", 32, 32);
  const auto [mask, base, offset] = std::array{s.word(1), s.word(2), s.word(3)};
  Builder& b = s.b;
  const Word downward = b.compare(IntCompare::LT, offset, imm(0), true);
  const Number mirror = b.select(downward, imm(31), imm(0));
  const Number reach = b.select(b.compare(IntCompare::EQ, offset, imm(0)), imm(1), imm(~0U));
  const Number window = b.shift_left(reach, b.logic(Logic::XOR, base, mirror).low);
  const Number bits =
      b.logic(Logic::AND, b.select(downward, b.emit(Opcode::Brev, {}, mask), mask), window);
  const Number wanted = b.extreme(true, b.emit(Opcode::Iabs, {}, offset), imm(1), false);
  const auto too_few = [&](Number among) {
    return b.compare(IntCompare::LT, b.emit(Opcode::Popc, {}, among), wanted);
  };
  Number position = imm(0);
  for (unsigned step = 16; step != 0; step /= 2) {
    const Number further = b.sum(position, imm(step));
    const Number below = b.logic(Logic::AND, bits, low_ones(b, false, further.low));
    position = b.select(too_few(below), further, position);
  }
  const Number found = b.logic(Logic::XOR, position, mirror);
  s.write(type, b.select(too_few(bits), imm(~0U), found));
}

}  // namespace

void add_bit_handlers(Handlers& handlers) {
  for (const char* name : {"and", "or", "xor", "not"}) handlers[name] = lower_logic;
  handlers.insert({{"cnot", lower_logical_not},
                   {"lop3", lower_three_input_logic},
                   {"shl", lower_shift},
                   {"shr", lower_shift},
                   {"shf", lower_funnel_shift},
                   {"prmt", lower_permute},
                   {"bfe", lower_extract},
                   {"bfi", lower_insert},
                   {"bmsk", lower_mask},
                   {"szext", lower_extend},
                   {"popc", lower_count_ones},
                   {"brev", lower_reverse},
                   {"clz", lower_find_top},
                   {"bfind", lower_find_top},
                   {"fns", lower_find_nth}});
}

}  // namespace smx::ptx
