// Moves, comparisons and selections.
#include <utility>

#include "toolchain/lowering/halves.h"
#include "toolchain/lowering/packing.h"
#include "toolchain/lowering/site.h"

namespace smx::ptx {
namespace {

// The type of each of `count` items that make up `bits`.
Type part_type(Site& s, size_t count, unsigned bits) {
  if ((count != 1 && count != 2 && count != 4) || bits < 8 * count || bits > 64 * count) {
    s.fail("these registers cannot be packed into its type");
  }
  return {Type::Kind::Bits, static_cast<unsigned>(bits / count)};
}

void lower_move(Site& s) {
  const bool is_quad = s.take(".b128");
  const Type type = is_quad ? Type{} : s.type("busfp");
  if (const unsigned count = is_quad || type.is_predicate() ? 1 : s.take_vector(); count > 1) {
    const std::vector<Word> words = pack(s, s.elements(s.argument(1), count), type);
    return unpack(s, s.elements(s.argument(0), count), type, words);
  }
  const std::vector<Argument> to = s.elements(s.argument(0));
  const std::vector<Argument> from = s.elements(s.argument(1));
  if (to.size() == 1 && from.size() == 1 && !is_quad)
    return s.write(to[0], type, s.read(from[0], type));
  if (type.kind != Type::Kind::Bits) s.fail("only a .b type can be packed or unpacked");
  const unsigned bits = is_quad ? 128 : type.bits;
  const std::vector<Word> words = pack(s, from, part_type(s, from.size(), bits));
  unpack(s, to, part_type(s, to.size(), bits), words);
}

FloatCompare need_float_relation(Site& s) {
  return static_cast<FloatCompare>(
      s.need_choice({".eq", ".ne", ".lt", ".le", ".gt", ".ge", ".num", ".nan", ".equ", ".neu",
                     ".ltu", ".leu", ".gtu", ".geu"}));
}

// Whether the comparison holds, and whether it fails. For pairs of halves, whether each holds.
std::pair<Word, Word> compare_operands(Site& s, bool is_pair) {
  Builder& b = s.b;
  const Type type = is_pair ? kU32 : s.type("busfh");
  Word holds;
  if (is_pair || (type.is_float() && type.bits == 16)) {
    const FloatCompare relation = need_float_relation(s);
    const bool flush = s.take(".ftz");
    const auto compare = [&](unsigned half) {
      const Number x = read_half(s, 1, is_pair, half, flush);
      return b.compare(relation, x, read_half(s, 2, is_pair, half, flush));
    };
    holds = compare(0);
    if (is_pair) return {holds, compare(1)};
  } else if (type.is_float()) {
    const Modifiers flush = only_if(!type.is_wide() && s.take(".ftz"), Flush);
    holds = b.compare(need_float_relation(s), s.read(1, type), s.read(2, type), flush);
  } else {
    const auto unsigned_order =
        type.is_signed() ? std::nullopt : s.take_choice({".lo", ".ls", ".hi", ".hs"});
    const unsigned relation = unsigned_order
                                  ? static_cast<unsigned>(IntCompare::LT) + *unsigned_order
                                  : s.need_choice({".eq", ".ne", ".lt", ".le", ".gt", ".ge"});
    const Number x = s.read_extended(1, type);
    holds =
        b.compare(static_cast<IntCompare>(relation), x, s.read_extended(2, type), type.is_signed());
  }
  return {holds, !holds};
}

// The same, each combined with the last operand if there is one.
std::pair<Word, Word> compare_and_combine(Site& s, bool is_pair) {
  const auto [first, second] = compare_operands(s, is_pair);
  const auto logic = s.take_choice({".and", ".or", ".xor"});
  if (!logic) return {first, second};
  return {s.b.combine(static_cast<Logic>(*logic), first, s.predicate(3)),
          s.b.combine(static_cast<Logic>(*logic), second, s.predicate(3))};
}

void lower_set_predicate(Site& s) {
  const auto [first, second] = compare_and_combine(s, s.take(".f16x2"));
  s.write_pair(kPredicate, first, second);
}

void lower_set(Site& s) {
  constexpr uint32_t kSingleOne = 0x3f80'0000, kHalfOne = 0x3c00;
  const bool is_pair = s.take(".f16x2");
  const Type type =
      is_pair && s.take(".f16x2") ? kF32 : s.type(is_pair ? "us" : "usfh", is_pair ? 32 : 16, 32);
  const uint32_t one = !type.is_float() ? ~0U : is_pair || type.bits == 16 ? kHalfOne : kSingleOne;
  const auto [first, second] = compare_and_combine(s, is_pair);
  Word result = s.b.select(first, imm(one), imm(0)).low;
  if (is_pair) result = s.b.with_field(result, 16, 16, s.b.select(second, imm(one), imm(0)).low);
  s.write(type, result);
}

Word is_not_negative(Site& s) {
  const Type type = s.type("sf", 32, 32);
  const Number x = s.read(3, type);
  if (!type.is_float()) return s.b.compare(IntCompare::GE, x, imm(0), true);
  return s.b.compare(FloatCompare::GE, x, imm(0), s.take_flag(".ftz", Flush));
}

void lower_select(Site& s) {
  const Type type = s.type("busf");
  const Word condition = s.is("selp") ? s.predicate(3) : is_not_negative(s);
  const Number first = s.read(1, type);
  s.write(type, s.b.select(condition, first, s.read(2, type)));
}

}  // namespace

void add_move_handlers(Handlers& handlers) {
  handlers.insert({{"mov", lower_move},
                   {"setp", lower_set_predicate},
                   {"set", lower_set},
                   {"selp", lower_select},
                   {"slct", lower_select}});
}

}  // namespace smx::ptx
