// Moves, special registers, comparisons and selections.
#include <array>
#include <utility>

#include "arch/lanes.h"
#include "toolchain/lowering/packing.h"
#include "toolchain/lowering/site.h"

namespace smx::ptx {
namespace {

// The type of each item of a braced list that makes up one `whole`.
Type part_type(Site& s, const Argument& list, Type whole) {
  const size_t count = list.items.size();
  if (whole.kind != Type::Kind::Bits || (count != 2 && count != 4) || whole.bits < 8 * count) {
    s.fail("these registers cannot be packed into its type");
  }
  return {Type::Kind::Bits, static_cast<unsigned>(whole.bits / count)};
}

void lower_move(Site& s) {
  const Type type = s.type("busfp");
  const Argument& to = s.argument(0);
  const Argument& from = s.argument(1);
  if (from.kind == Argument::Kind::List) {
    const std::vector<Word> words = pack(s, from.items, part_type(s, from, type));
    return s.write(to, type, {words[0], type.is_wide() ? words[1] : Word{}});
  }
  const Number value = s.read(from, type);
  if (to.kind != Argument::Kind::List) return s.write(to, type, value);
  unpack(s, to.items, part_type(s, to, type), {value.low, value.high});
}

Word compare_operands(Site& s, Type type) {
  if (type.is_float()) {
    const unsigned relation =
        s.need_choice({".eq", ".ne", ".lt", ".le", ".gt", ".ge", ".num", ".nan", ".equ", ".neu",
                       ".ltu", ".leu", ".gtu", ".geu"});
    const Modifiers flush = only_if(!type.is_wide() && s.take(".ftz"), Flush);
    return s.b.compare(static_cast<FloatCompare>(relation), s.read(1, type), s.read(2, type),
                       flush);
  }
  const auto unsigned_order =
      type.is_signed() ? std::nullopt : s.take_choice({".lo", ".ls", ".hi", ".hs"});
  const unsigned relation = unsigned_order
                                ? static_cast<unsigned>(IntCompare::LT) + *unsigned_order
                                : s.need_choice({".eq", ".ne", ".lt", ".le", ".gt", ".ge"});
  const Number x = s.read_extended(1, type);
  return s.b.compare(static_cast<IntCompare>(relation), x, s.read_extended(2, type),
                     type.is_signed());
}

// The comparison and its opposite, each combined with the last operand if there is one.
std::pair<Word, Word> compare_and_combine(Site& s) {
  const Word holds = compare_operands(s, s.type("busf"));
  const auto logic = s.take_choice({".and", ".or", ".xor"});
  if (!logic) return {holds, !holds};
  return {s.b.combine(static_cast<Logic>(*logic), holds, s.predicate(3)),
          s.b.combine(static_cast<Logic>(*logic), !holds, s.predicate(3))};
}

void lower_set_predicate(Site& s) {
  const auto [holds, fails] = compare_and_combine(s);
  s.write_pair(kPredicate, holds, fails);
}

void lower_set(Site& s) {
  constexpr uint32_t kFloatOne = 0x3f80'0000;
  const Type type = s.type("usf", 32, 32);
  const Word holds = compare_and_combine(s).first;
  s.write(type, s.b.select(holds, imm(type.is_float() ? kFloatOne : ~0U), imm(0)));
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

// The lower word may wrap between two reads, so the upper one is read on both sides of it.
Number read_clock(Builder& b) {
  const Word before = b.special(SpecialRegister::ClockHigh);
  const Word low = b.special(SpecialRegister::ClockLow);
  const Word after = b.special(SpecialRegister::ClockHigh);
  return {low, b.select(b.compare(IntCompare::LT, low, imm(0), true), before, after).low};
}

std::optional<Number> read_geometry(Builder& b, std::string_view name, std::string_view component) {
  const size_t axis = component.size() == 2 ? std::string_view("xyz").find(component[1]) : 3;
  if (axis > 2) return std::nullopt;
  const auto along = [&](SpecialRegister x) {
    return b.special(static_cast<SpecialRegister>(static_cast<size_t>(x) + axis));
  };
  if (name == "%tid") return along(SpecialRegister::ThreadX);
  if (name == "%ctaid") return along(SpecialRegister::BlockX);
  if (name == "%ntid") return constant_word(kLaunchBank, kBlockDimOffset + 4 * axis);
  if (name == "%nctaid") return constant_word(kLaunchBank, kGridDimOffset + 4 * axis);
  return std::nullopt;
}

}  // namespace

std::optional<Number> read_special_register(Builder& b, const Argument& argument) {
  const std::string_view name = argument.name;
  if (!argument.component.empty()) return read_geometry(b, name, argument.component);
  const auto from_lane = [&](uint32_t bits) {
    return b.shift_left(imm(bits), b.special(SpecialRegister::Lane));
  };
  if (name == "%laneid") return b.special(SpecialRegister::Lane);
  if (name == "%warpid") return b.special(SpecialRegister::Warp);
  if (name == "%smid") return b.special(SpecialRegister::Sm);
  if (name == "%nsmid") return constant_word(kLaunchBank, kSmCountOffset);
  if (name == "%dynamic_smem_size") return constant_word(kLaunchBank, kDynamicSharedOffset);
  if (name == "%clock") return b.special(SpecialRegister::ClockLow);
  if (name == "%clock_hi") return b.special(SpecialRegister::ClockHigh);
  if (name == "%clock64") return read_clock(b);
  if (name == "%lanemask_eq") return from_lane(1);
  if (name == "%lanemask_ge") return from_lane(~0U);
  if (name == "%lanemask_gt") return from_lane(~1U);
  if (name == "%lanemask_lt") return b.complement(from_lane(~0U));
  if (name == "%lanemask_le") return b.complement(from_lane(~1U));
  return std::nullopt;
}

void add_move_handlers(Handlers& handlers) {
  handlers.insert({{"mov", lower_move},
                   {"setp", lower_set_predicate},
                   {"set", lower_set},
                   {"selp", lower_select},
                   {"slct", lower_select}});
}

}  // namespace smx::ptx
