// The simplifier's rules. Each is exact, but for the FMAs that PTX allows and a NaN's sign.
#include <algorithm>
#include <bit>

#include "toolchain/optimizer/simplifier.h"

namespace smx::ptx {
namespace {

Number insert(Simplifier& s, Opcode opcode, Modifiers modifiers, Number first, Number second,
              Number third = {}) {
  return s.insert(make_operation(opcode, modifiers, first, second, third));
}

Operation make_sum(Number x, Number y) {
  Operation sum = make_operation(Opcode::Iadd, {}, x, y);
  sum.wide = x.is_wide();
  return sum;
}

// Values go in A, where only a register can, and immediates in B.
bool order_operands(Operation& op) {
  const auto rank = [&](unsigned slot) {
    const Number x = op.operand(slot);
    return x.low.is_value() || x.high.is_value() ? 0 : x.is_immediate() ? 2 : 1;
  };
  if (op.width(kA) == 0 || op.width(kB) == 0 || rank(kA) <= rank(kB)) return false;
  commute(op);
  return rank(kA) < rank(kB);
}

// How many low bits of a word can be other than zero.
unsigned significant_bits(const Simplifier& s, Word word) {
  if (word.is_immediate()) return std::bit_width(word.bits);
  const Operation* source = s.definition(word);
  if (source == nullptr) return 32;
  const Word a = source->in[kA];
  const Word b = source->in[kB];
  if (source->row().has(Modifier::Subword)) {
    const auto size = source->modifiers.get<Subword>();
    return size == Subword::U8 ? 8 : size == Subword::U16 ? 16 : 32;
  }
  if (!b.is_immediate()) return 32;
  if (source->opcode == Opcode::Lop && source->modifiers == with(Logic::AND)) {
    return std::bit_width(b.bits);
  }
  if (source->opcode == Opcode::Sel && a.is_immediate()) return std::bit_width(a.bits | b.bits);
  return source->opcode == Opcode::Shr && source->has(Unsigned) ? 32 - std::min(b.bits, 32U) : 32;
}

// Whether a 64-bit number is its lower word, extended.
bool is_extended(const Simplifier& s, Number x, bool is_signed) {
  if (!is_signed) return x.high.is(0);
  if (x.low.is_immediate()) return x.high.is(x.low.bits >= kSignBit ? ~0U : 0);
  const Operation* sign = s.definition(x.high, Opcode::Shr);
  return sign != nullptr && !sign->has(Unsigned) && sign->in[kA] == x.low && sign->in[kB].is(31);
}

// The IADD that made `x` from another number and a literal. One that advances a loop's variable is
// left alone, since looking through it would keep the old value alive beside the new.
const Operation* offset_from(const Simplifier& s, Number x) {
  const Operation* sum = s.definition(x, Opcode::Iadd);
  return sum != nullptr && sum->modifiers == Modifiers{} && sum->operand(kB).is_immediate() &&
                 !s.feeds_phi(x.low)
             ? sum
             : nullptr;
}

// Folds what made one term of a sum into the sum.
bool absorb_term(Simplifier& s, Operation& op, unsigned slot) {
  const Number term = op.operand(slot);
  const Number other = op.operand(kA + kB - slot);
  const bool plain = op.modifiers == Modifiers{};
  if (op.has(slot == kA ? NegateA : NegateB)) return false;
  if (const Operation* negation = s.definition(term, Opcode::Iadd)) {
    if (!plain || negation->modifiers != with(NegateA) || !negation->operand(kB).is(0))
      return false;
    op.set_operand(slot, negation->operand(kA));
    op.modifiers.set(slot == kA ? NegateA : NegateB);
    return true;
  }
  if (const Operation* shift = s.definition(term, Opcode::Shl)) {
    const Word count = shift->in[kB];
    if (!plain || !count.is_immediate() || count.bits > 31 || !s.can_absorb(term.low)) return false;
    become(op, make_operation(Opcode::Iscadd, {}, shift->in[kA], other));
    op.immediate = static_cast<int32_t>(count.bits);
    return true;
  }
  const Operation* product = s.definition(term, op.wide ? Opcode::ImadWide : Opcode::Imad);
  if (product == nullptr || !product->operand(kC).is(0) || product->uses_carry()) return false;
  if (op.wide ? !plain || !s.can_repeat(term.low) : !s.can_absorb(term.low)) return false;
  become(op, *product);
  op.set_operand(kC, other);
  op.modifiers.set(NegateC, plain ? 0 : 1);
  return true;
}

bool rewrite_sum(Simplifier& s, Operation& op) {
  const Number a = op.operand(kA);
  const Number b = op.operand(kB);
  if (op.has(Saturate)) return false;
  if (b.is_immediate() && op.has(NegateB)) {
    return become(op, make_sum(a, sized_imm(op.wide, -b.bits())));
  }
  if (b.is_immediate() && !op.has(NegateA)) {
    if (b.is(0)) return become(op, a);
    if (const Operation* inner = offset_from(s, a)) {
      const uint64_t total = inner->operand(kB).bits() + b.bits();
      return become(op, make_sum(inner->operand(kA), sized_imm(op.wide, total)));
    }
  }
  return absorb_term(s, op, kA) || absorb_term(s, op, kB);
}

bool rewrite_wide_product(Simplifier& s, Operation& op) {
  const Number a = op.operand(kA);
  const Number b = op.operand(kB);
  const Number c = op.operand(kC);
  for (const bool is_signed : {false, true}) {
    if (!is_extended(s, a, is_signed) || !is_extended(s, b, is_signed)) continue;
    return become(op,
                  make_operation(Opcode::ImadWide, only_if(!is_signed, Unsigned), a.low, b.low, c));
  }
  if (b.is_immediate() && std::has_single_bit(b.bits())) {
    return become(op,
                  make_sum(insert(s, Opcode::Shl64, {}, a, imm(std::countr_zero(b.bits()))), c));
  }
  Number result = insert(s, Opcode::ImadWide, with(Unsigned), a.low, b.low, c);
  result.high = insert(s, Opcode::Imad, {}, a.low, b.high, result.high).low;
  result.high = insert(s, Opcode::Imad, {}, a.high, b.low, result.high).low;
  return become(op, result);
}

bool rewrite_product(Simplifier& s, Operation& op) {
  if (op.wide) return rewrite_wide_product(s, op);
  const Word b = op.in[kB];
  if (!b.is_immediate() || op.has(High) || op.has(NegateC)) return false;
  if (b.is(0)) return become(op, op.in[kC]);
  if (!std::has_single_bit(b.bits)) return false;
  const Number shifted = insert(s, Opcode::Shl, {}, op.in[kA], imm(std::countr_zero(b.bits)));
  if (b.is(1) || op.in[kC].is(0)) return become(op, make_sum(shifted, op.in[kC]));
  become(op, make_operation(Opcode::Iscadd, {}, op.in[kA], op.in[kC]));
  op.immediate = std::countr_zero(b.bits);
  return true;
}

bool rewrite_shift(Simplifier& s, Operation& op) {
  const Number a = op.operand(kA);
  const uint32_t count = op.in[kB].bits;
  if (!op.in[kB].is_immediate()) return false;
  if (count == 0) return become(op, a);
  if (!a.is_wide()) return false;
  if (op.opcode == Opcode::Shr64) {
    if (count < 32) return false;
    const Word low = insert(s, Opcode::Shr, op.modifiers, a.high, imm(count - 32)).low;
    const Word high = op.has(Unsigned) ? imm(0) : insert(s, Opcode::Shr, {}, a.high, imm(31)).low;
    return become(op, Number{low, high});
  }
  if (count >= 32) {
    return become(op, Number{imm(0), insert(s, Opcode::Shl, {}, a.low, imm(count - 32)).low});
  }
  const bool is_signed = is_extended(s, a, true) && count < 31;
  if (!is_signed && !is_extended(s, a, false)) return false;
  return become(op, make_operation(Opcode::ImadWide, only_if(!is_signed, Unsigned), a.low,
                                   imm(1U << count), imm64(0)));
}

bool rewrite_logic(Simplifier& s, Operation& op) {
  const auto logic = op.modifiers.get<Logic>();
  const Word a = op.in[kA];
  const Word b = op.in[kB];
  if (b.is_immediate() && op.modifiers == with(logic)) {
    if (b.is(0)) return become(op, logic == Logic::AND ? b : a);
    if (logic == Logic::OR && b.is(~0U)) return become(op, b);
    const auto ones = static_cast<unsigned>(std::countr_one(b.bits));
    if (logic == Logic::AND && significant_bits(s, a) <= ones) return become(op, a);
  }
  for (const auto& [slot, invert] : {std::pair{kA, InvertA}, {kB, InvertB}}) {
    const Operation* inner = s.definition(op.in[slot], Opcode::Lop);
    if (inner == nullptr || inner->modifiers != with(Logic::XOR) || !inner->in[kB].is(~0U))
      continue;
    op.in[slot] = inner->in[kA];
    op.modifiers.set(invert, !op.has(invert));
    return true;
  }
  return false;
}

// Drops the sign extension of what is extended already.
bool rewrite_extract(Simplifier& s, Operation& op) {
  const Word a = op.in[kA];
  if (op.has(Unsigned) || (!op.in[kB].is(8 << 8) && !op.in[kB].is(16 << 8))) return false;
  const unsigned length = op.in[kB].bits >> 8;
  const Operation* load = s.definition(a);
  const auto size = load != nullptr && load->row().has(Modifier::Subword)
                        ? load->modifiers.get<Subword>()
                        : Subword::B32;
  const bool extended = size == Subword::S8 || (size == Subword::S16 && length == 16);
  return (extended || significant_bits(s, a) < length) && become(op, a);
}

bool rewrite_select(Operation& op) {
  if (!op.in[kP].is_immediate() && op.in[kA] != op.in[kB]) return false;
  return become(op, op.in[op.in[kP] == kTrue ? kA : kB]);
}

bool rewrite_compare(Simplifier& s, Operation& op) {
  if (op.has(Chain)) return op.in[kA] == op.in[kB] && become(op, op.in[kP]);
  const auto relation = op.modifiers.get<IntCompare>();
  const Operation* choice = s.definition(op.in[kA], Opcode::Sel);
  if (choice == nullptr || op.in[kP].present() || relation > IntCompare::NE ||
      !op.in[kB].is_immediate() || !choice->in[kA].is_immediate() ||
      !choice->in[kB].is_immediate()) {
    return false;
  }
  const bool first = choice->in[kA] == op.in[kB];  // A predicate was made a number, and is tested.
  if (first == (choice->in[kB] == op.in[kB])) return false;
  return become(op, choice->in[kP].inverted_if(first == (relation == IntCompare::NE)));
}

// A compare can itself combine its result with another predicate.
bool rewrite_predicates(Simplifier& s, Operation& op) {
  const auto logic = op.modifiers.get<Logic>();
  for (const auto& [x, y] : {std::pair{op.in[kP], op.in[kQ]}, {op.in[kQ], op.in[kP]}}) {
    if (x.is_immediate()) {
      if (logic == Logic::XOR) return become(op, y.inverted_if(x == kTrue));
      return become(op, (x == kTrue) == (logic == Logic::AND) ? y : x);
    }
    const Operation* source = s.definition(x);
    if (source == nullptr || !source->row().has(Operand::Pd) || source->in[kP].present() ||
        !s.can_absorb(x)) {
      continue;
    }
    // By De Morgan's laws, if the compare is inverted.
    const Logic dual = logic == Logic::AND ? Logic::OR : Logic::AND;
    const bool exchange = x.inverted && logic != Logic::XOR;
    Operation compare = *source;
    compare.modifiers.choose(exchange ? dual : logic);
    compare.in[kP] = y.inverted_if(exchange);
    return become(op, s.insert(compare).low.inverted_if(x.inverted));
  }
  return false;
}

// Folds the negation or magnitude that made a float operand into its modifiers.
bool absorb_sign(Simplifier& s, Operation& op, unsigned slot) {
  Number x = op.operand(slot);
  const Operation* source = s.definition(x.top());
  if (source == nullptr) return false;
  const auto source_is = [&](Opcode opcode, Modifiers modifiers, uint32_t b) {
    return source->opcode == opcode && source->modifiers == modifiers && source->in[kB].is(b);
  };
  const auto flushed = [&](Modifier sign) {
    return op.has(Flush) && op.opcode != Opcode::Mufu &&
           source_is(Opcode::Fadd, with(Flush, sign), kSignBit);
  };
  const bool negates = source_is(Opcode::Lop, with(Logic::XOR), kSignBit) || flushed(NegateA);
  if (!negates && !source_is(Opcode::Lop, with(Logic::AND), ~kSignBit) && !flushed(AbsA)) {
    return false;
  }
  const Modifier magnitude = slot == kA ? AbsA : AbsB;
  const Modifier negation = slot == kC                            ? NegateC
                            : slot == kB && op.row().has(NegateB) ? NegateB
                                                                  : NegateA;
  if (slot == kC || !op.has(magnitude)) {
    const Modifier wanted = negates ? negation : magnitude;
    if (!op.row().has(wanted)) return false;
    op.modifiers.set(wanted, !op.has(wanted));
  }
  x.top() = source->in[kA];
  op.set_operand(slot, x);
  return true;
}

bool fuse_multiply(Simplifier& s, Operation& op, unsigned slot) {
  const bool wide = op.opcode == Opcode::Dadd;
  const Number term = op.operand(slot);
  const Operation* product = s.definition(term, wide ? Opcode::Dmul : Opcode::Fmul);
  if (product == nullptr || !product->fusable || !s.can_absorb(term.low)) return false;
  if (product->has(Saturate) || product->has(Flush) != op.has(Flush) || product->has(AbsA) ||
      product->has(AbsB) || op.has(AbsA) || op.has(AbsB)) {
    return false;
  }
  const bool negated = product->has(NegateA) != op.has(slot == kA ? NegateA : NegateB);
  Modifiers modifiers = op.modifiers;
  modifiers.set(NegateA, negated).set(NegateC, op.has(slot == kA ? NegateB : NegateA));
  return become(op,
                make_operation(wide ? Opcode::Dfma : Opcode::Ffma, modifiers, product->operand(kA),
                               product->operand(kB), op.operand(kA + kB - slot)));
}

bool rewrite_float(Simplifier& s, Operation& op) {
  if (absorb_sign(s, op, kA) || absorb_sign(s, op, kB) || absorb_sign(s, op, kC)) return true;
  const bool adds = op.opcode == Opcode::Fadd || op.opcode == Opcode::Dadd;
  return adds && op.fusable && (fuse_multiply(s, op, kA) || fuse_multiply(s, op, kB));
}

bool rewrite_address(Simplifier& s, Operation& op) {
  const Number base = op.operand(kA);
  const bool is_constant = op.row().space == Space::Constant;
  if (is_constant) op.immediate &= kConstantBankBytes - 1;
  if (is_constant && base.is(0) && op.modifiers == Modifiers{} &&
      op.immediate % (4 * op.row().d_width()) == 0) {
    const Word second =
        op.opcode == Opcode::Ldc64 ? constant_word(op.bank, op.immediate + 4) : Word{};
    return become(op, Number{constant_word(op.bank, op.immediate), second});
  }
  const Operation* sum = offset_from(s, base);
  if (sum == nullptr && (base.is_wide() || !base.is_immediate() || base.is(0))) return false;
  const Number extra = sum != nullptr ? sum->operand(kB) : base;
  const uint64_t offset =
      op.immediate + (extra.is_wide() ? extra.bits() : static_cast<int32_t>(extra.low.bits));
  if (!fits_immediate(static_cast<int64_t>(offset))) return false;
  op.immediate = static_cast<int32_t>(offset);
  op.set_operand(kA, sum != nullptr ? sum->operand(kA) : imm(0));
  return true;
}

}  // namespace

bool rewrite(Simplifier& s, Operation& op) {
  if (order_operands(op)) return true;
  if (op.uses_carry()) return false;
  switch (op.opcode) {
    case Opcode::Iadd:
      return rewrite_sum(s, op);
    case Opcode::Imad:
      return rewrite_product(s, op);
    case Opcode::Shl:
    case Opcode::Shr:
    case Opcode::Shl64:
    case Opcode::Shr64:
      return rewrite_shift(s, op);
    case Opcode::Lop:
      return rewrite_logic(s, op);
    case Opcode::Bfe:
      return rewrite_extract(s, op);
    case Opcode::Sel:
      return rewrite_select(op);
    case Opcode::Isetp:
      return rewrite_compare(s, op);
    case Opcode::Psetp:
      return rewrite_predicates(s, op);
    default:
      break;
  }
  const OpcodeInfo& row = op.row();
  if (row.space != Space::None && row.a_width() != 0) return rewrite_address(s, op);
  const bool is_float = row.has(Operand::B1Float) || row.has(Operand::B2Float);
  return (is_float || op.opcode == Opcode::Mufu) && rewrite_float(s, op);
}

}  // namespace smx::ptx
