// The video instructions, on parts of words. The scalar ones work in 64 bits, and the SIMD ones in
// 32 for each lane.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "toolchain/lowering/division.h"
#include "toolchain/lowering/site.h"

namespace smx::ptx {
namespace {

Argument whole(Argument argument) {
  argument.component = {};
  argument.negated = false;
  return argument;
}

// The digits of a selector such as .b3210, lowest first. Each must be below `limit`.
std::vector<unsigned> digits_of(Site& s, std::string_view selector, char letter, unsigned limit) {
  std::vector<unsigned> digits;
  for (size_t i = selector.size(); i-- > 2;) digits.push_back(selector[i] - '0');
  if (digits.empty() || selector[1] != letter || *std::ranges::max_element(digits) >= limit) {
    s.fail(fmt::format("'{}' does not select a part of its operand", selector));
  }
  return digits;
}

// A byte, a half or the whole of a word.
struct Part {
  unsigned position = 0;
  unsigned bits = 32;

  Part(Site& s, const Argument& argument) {
    const std::string_view selector = argument.component;
    if (selector.empty()) return;
    bits = selector.starts_with(".h") ? 16 : 8;
    const unsigned limit = selector.size() == 3 ? 32 / bits : 0;
    position = bits * digits_of(s, selector, bits == 16 ? 'h' : 'b', limit)[0];
  }
};

Number read_part(Site& s, size_t index, bool is_signed) {
  const Part part(s, s.argument(index));
  const Word word = s.read(whole(s.argument(index)), kU32).low;
  return s.b.widen(s.b.field(word, part.position, part.bits, is_signed), is_signed);
}

// Whether each operand is signed, and the relation of a vset.
struct Form {
  std::string_view name;  // Without its number of lanes.
  bool d_signed = false, a_signed = false, b_signed = false;
  IntCompare relation = IntCompare::EQ;

  explicit Form(Site& s) : name(s.name().substr(0, s.name().find_first_of("24"))) {
    if (name != "vset") d_signed = s.type("us", 32, 32).is_signed();
    a_signed = s.type("us", 32, 32).is_signed();
    b_signed = s.type(name.starts_with("vsh") ? "u" : "us", 32, 32).is_signed();
    if (name == "vset") {
      relation = static_cast<IntCompare>(s.need_choice({".eq", ".ne", ".lt", ".le", ".gt", ".ge"}));
    }
    for (const Argument& argument : s.statement().arguments) {
      if (argument.negated && name != "vmad") s.fail("only a literal can follow '-'");
    }
  }

  // On signed numbers with room to spare.
  Number apply(Builder& b, Number x, Number y) const {
    if (name == "vadd") return b.sum(x, y);
    if (name == "vsub") return b.difference(x, y);
    if (name == "vabsdiff") return magnitude(b, b.difference(x, y));
    if (name == "vmin" || name == "vmax") return b.extreme(name == "vmax", x, y, true);
    const Number one = sized_imm(x.is_wide(), 1), zero = sized_imm(x.is_wide(), 0);
    if (name == "vset") return b.select(b.compare(relation, x, y, true), one, zero);
    const Number sum = b.sum(x, y);  // An average is rounded away from zero.
    const Number bias = b.select(b.compare(IntCompare::GE, sum, zero, true), one, zero);
    return b.shift_right(b.sum(sum, bias), imm(1), true);
  }
};

// The result of a left shift is cut to 34 bits.
Number shift(Site& s, Number x, Word count) {
  Builder& b = s.b;
  const bool wraps = s.need_choice({".clamp", ".wrap"}) == 1;
  count =
      (wraps ? b.logic(Logic::AND, count, imm(31)) : b.extreme(false, count, imm(32), false)).low;
  if (s.is("vshr")) return b.shift_right(x, count, true);
  x = b.shift_left(x, count);
  return {x.low, b.extend(x.high, 2, true)};
}

void lower_scalar(Site& s) {
  Builder& b = s.b;
  const Form form(s);
  const Number x = read_part(s, 1, form.a_signed);
  const Number y = read_part(s, 2, form.b_signed);
  Number result = form.name.starts_with("vsh") ? shift(s, x, y.low) : form.apply(b, x, y);
  const Part part(s, s.argument(0));
  if (!s.is("vset") && s.take(".sat")) result = b.saturate(result, part.bits, form.d_signed);
  if (part.bits != 32) {
    result = b.with_field(s.word(3), part.position, part.bits, result.low);
  } else if (const auto second = s.take_choice({".min", ".max", ".add"})) {
    const Number z = b.widen(s.word(3), form.d_signed);
    result = *second == 2 ? b.sum(result, z) : b.extreme(*second == 1, result, z, true);
  }
  s.write(whole(s.argument(0)), kU32, result.low);
}

void lower_multiply_add(Site& s) {
  Builder& b = s.b;
  const Form form(s);
  const bool plus_one = s.take(".po");
  const bool negates_product = s.argument(1).negated != s.argument(2).negated;
  const bool negates_addend = s.argument(3).negated;
  if (plus_one + negates_product + negates_addend > 1) {
    s.fail("it can have only one of .po, a negated product and a negated addend");
  }
  const bool is_signed = form.a_signed || form.b_signed || negates_product || negates_addend;
  const Number x = read_part(s, 1, form.a_signed);
  Number product = b.product(x, read_part(s, 2, form.b_signed));
  if (is_signed && !form.a_signed && !form.b_signed) {
    // Past 2^62 only the lower bits and the fact of overflow can matter.
    product.high = b.select(b.compare(IntCompare::GE, product.high, imm(1 << 30)),
                            b.with_field(product.high, 29, 3, imm(1)), product.high)
                       .low;
  }
  Number result = b.sum(product, read_part(s, 3, is_signed),
                        with(only_if(negates_product, NegateA), only_if(negates_addend, NegateB)));
  if (plus_one) result = b.sum(result, imm64(1));
  if (const auto scale = s.take_choice({".shr7", ".shr15"})) {
    result = b.shift_right(result, imm(*scale == 0 ? 7 : 15), is_signed);
  }
  if (s.take(".sat")) {
    result = is_signed ? b.saturate(result, 32, true)
                       : b.extreme(false, result, imm64(UINT32_MAX), false);
  }
  s.write(kU32, result.low);
}

void lower_simd(Site& s) {
  Builder& b = s.b;
  const Form form(s);
  const unsigned lanes = s.name().back() - '0';
  const unsigned bits = 32 / lanes;
  const auto selection = [&](size_t index, unsigned first, unsigned limit) {
    const std::string_view selector = s.argument(index).component;
    if (!selector.empty()) return digits_of(s, selector, lanes == 2 ? 'h' : 'b', limit);
    std::vector<unsigned> all(lanes);
    std::iota(all.begin(), all.end(), first);
    return all;
  };
  const std::vector<unsigned> mask = selection(0, 0, lanes);
  const std::array picks{selection(1, 0, 2 * lanes), selection(2, lanes, 2 * lanes)};
  if (picks[0].size() != lanes || picks[1].size() != lanes) {
    s.fail(fmt::format("a source's selector needs {} digits", lanes));
  }
  const std::array sources{s.read(whole(s.argument(1)), kU32).low,
                           s.read(whole(s.argument(2)), kU32).low};
  const auto element = [&](unsigned pick, bool is_signed) {
    return b.field(sources[pick / lanes], pick % lanes * bits, bits, is_signed);
  };
  const bool accumulates = s.take(".add");
  const bool saturates = !accumulates && form.name != "vset" && s.take(".sat");
  Word result = s.word(3);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    if (std::ranges::find(mask, lane) == mask.end()) continue;
    const Word x = element(picks[0][lane], form.a_signed);
    Number value = form.apply(b, x, element(picks[1][lane], form.b_signed));
    if (saturates) value = b.saturate(value, bits, form.d_signed);
    result =
        accumulates ? b.sum(result, value).low : b.with_field(result, lane * bits, bits, value.low);
  }
  s.write(whole(s.argument(0)), kU32, result);
}

}  // namespace

void add_video_handlers(Handlers& handlers) {
  for (const char* name : {"vadd", "vsub", "vabsdiff", "vmin", "vmax", "vshl", "vshr", "vset"}) {
    handlers[name] = lower_scalar;
  }
  for (const char* name : {"vadd2", "vsub2", "vavrg2", "vabsdiff2", "vmin2", "vmax2", "vset2",
                           "vadd4", "vsub4", "vavrg4", "vabsdiff4", "vmin4", "vmax4", "vset4"}) {
    handlers[name] = lower_simd;
  }
  handlers["vmad"] = lower_multiply_add;
}

}  // namespace smx::ptx
