// Plain formulas for the move, predicate, integer and shuffle instructions.
#include <algorithm>

#include "tests/arithmetic/reference.h"

namespace smx::test {
namespace {

using In = const LaneInputs&;
using Out = LaneOutputs;

uint32_t word(uint64_t bits) { return static_cast<uint32_t>(bits); }
Out value(__int128 number) { return {static_cast<uint64_t>(number)}; }
Out with_carry(uint64_t sum) { return {sum, sum > UINT32_MAX}; }
uint32_t inverted(In in, Modifier flag, uint32_t bits) { return has(in, flag) ? ~bits : bits; }
bool carry(In in, bool negated) { return has(in, Modifier::CarryIn) ? in.p : negated; }
uint64_t pair(In in) { return in.c << 32 | word(in.a); }

template <typename BitAt>
Out from_bits(BitAt bit_at) {
  Out out;
  for (unsigned i = 0; i < 32; ++i) out.d |= bit_at(i) ? bit(i) : 0;
  return out;
}

Out move(In in) { return {in.b}; }

Out special_register(In in) {
  const std::array<uint64_t, 4> own{in.a & 0x3ff, in.a >> 10 & 0x3ff, in.a >> 20, in.lane};
  return {in.c < own.size() ? own[in.c] : in.b};
}

Out vote(In in) {
  const int yes = std::popcount(in.ballot);
  const int no = std::popcount(in.active) - yes;
  const auto kind = in.modifiers.get<Vote>();
  return {in.ballot, kind == Vote::ALL ? no == 0 : kind == Vote::ANY ? yes > 0 : yes * no == 0};
}

Out shuffle(In in) {
  const auto lane = static_cast<int>(in.lane);
  const auto operand = static_cast<int>(in.b & 31);
  const auto segment = static_cast<int>(in.c >> 8 & 31);
  const int first = lane & segment;
  const int bound = first + static_cast<int>(in.c & 31 & ~segment);
  const int source =
      std::array{first + (operand & ~segment), lane - operand, lane + operand, lane ^ operand}.at(
          in.modifiers.value(Modifier::Shuffle));
  const bool in_range =
      in.modifiers.get<Shuffle>() == Shuffle::UP ? source >= bound : source <= bound;
  return {static_cast<uint64_t>(in_range ? source : lane), in_range};
}

Out add(In in) {
  const uint32_t x = inverted(in, Modifier::NegateA, in.a);
  const uint32_t y = inverted(in, Modifier::NegateB, in.b);
  const unsigned extra = carry(in, has(in, Modifier::NegateA) || has(in, Modifier::NegateB));
  Out out = with_carry(uint64_t{x} + y + extra);
  if (has(in, Modifier::Saturate)) {
    out.d = std::clamp<__int128>(integer(in, x) + integer(in, y) + extra, INT32_MIN, INT32_MAX);
  }
  return out;
}

Out multiply_add(In in) {
  const __int128 product = integer(in, in.a) * integer(in, in.b);
  const uint64_t half = word(has(in, Modifier::High) ? product >> 32 : product);
  return with_carry(half + inverted(in, Modifier::NegateC, in.c) +
                    carry(in, has(in, Modifier::NegateC)));
}

Out logic(In in) {
  return from_bits([&](unsigned i) {
    return combine(in, has_bit(in.a, i) != has(in, Modifier::InvertA),
                   has_bit(in.b, i) != has(in, Modifier::InvertB));
  });
}

Out set_predicate(In in) {
  const __int128 x = integer(in, in.a);
  const __int128 y = integer(in, in.b);
  const bool holds = compare(in.modifiers.value(Modifier::IntCompare), x, y);
  return {0, has(in, Modifier::Chain) ? (x == y ? in.p : holds) : combine(in, holds, in.p)};
}

Out shift_left(In in) { return {word(in.b) < 64 ? in.a << word(in.b) : 0}; }

Out shift_right(In in) {
  return value(integer(in, in.a, info(in.opcode).a_width()) >> std::min(word(in.b), 64U));
}

Out funnel_shift(In in) {
  const unsigned count = has(in, Modifier::Wrap) ? in.b & 31 : std::min(word(in.b), 32U);
  return {has(in, Modifier::Right) ? pair(in) >> count : pair(in) << count >> 32};
}

Out permute(In in) {
  return from_bits([&](unsigned i) {
    const unsigned selector = in.b >> (i / 8 * 4) & 15;
    return has_bit(pair(in), selector % 8 * 8 + (selector >= 8 ? 7 : i % 8));
  });
}

Out extract(In in) {
  const unsigned position = in.b & 255;
  const unsigned length = in.b >> 8 & 255;
  const bool sign = !has(in, Modifier::Unsigned) && length != 0 &&
                    has_bit(in.a, std::min(position + length - 1, 31U));
  return from_bits([&](unsigned i) {
    return i < length && position + i < 32 ? has_bit(in.a, position + i) : sign;
  });
}

Out insert(In in) {
  const unsigned position = in.b & 255;
  const unsigned end = position + (in.b >> 8 & 255);
  return from_bits([&](unsigned i) {
    return i >= position && i < end ? has_bit(in.a, i - position) : has_bit(in.c, i);
  });
}

Out count_ones(In in) {
  Out out;
  for (unsigned i = 0; i < 32; ++i) out.d += has_bit(in.b, i) ? 1 : 0;
  return out;
}

Out find_leading(In in) {
  for (int i = 31; i >= 0; --i) {
    if (has_bit(in.b, i) != (integer(in, in.b) < 0))
      return value(has(in, Modifier::FromTop) ? 31 - i : i);
  }
  return value(-1);
}

}  // namespace

Formulas integer_formulas() {
  using enum Opcode;
  return {
      {Nop, [](In /*in*/) { return Out{}; }},
      {Mov, move},
      {Mov32i, move},
      {Lepc, move},
      {S2r, special_register},
      {Sel, [](In in) { return Out{in.p ? in.a : in.b}; }},
      {Psetp,
       [](In in) {
         return Out{0, combine(in, in.q, in.p)};
       }},
      {Vote, vote},
      {Shfl, shuffle},
      {Iadd, add},
      {Iscadd, [](In in) { return with_carry(uint64_t{word(in.a << in.scale)} + word(in.b)); }},
      {Iabs, [](In in) { return value(std::max(integer(in, in.b), -integer(in, in.b))); }},
      {Imin, [](In in) { return value(std::min(integer(in, in.a), integer(in, in.b))); }},
      {Imax, [](In in) { return value(std::max(integer(in, in.a), integer(in, in.b))); }},
      {Lop, logic},
      {Isetp, set_predicate},
      {Imad, multiply_add},
      {ImadWide, [](In in) { return value(integer(in, in.a) * integer(in, in.b) + in.c); }},
      {Shl, shift_left},
      {Shr, shift_right},
      {Shl64, shift_left},
      {Shr64, shift_right},
      {Shf, funnel_shift},
      {Prmt, permute},
      {Bfe, extract},
      {Bfi, insert},
      {Popc, count_ones},
      {Flo, find_leading},
      {Brev, [](In in) { return from_bits([&](unsigned i) { return has_bit(in.b, 31 - i); }); }},
  };
}

}  // namespace smx::test
