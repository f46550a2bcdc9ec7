// Lane functions for integer arithmetic, logic, shifts and bit fields.
#pragma once

#include <algorithm>
#include <bit>

#include "arch/arithmetic/lane.h"

namespace smx::arithmetic {

constexpr Flagged add_with_carry(uint32_t x, uint32_t y, uint32_t carry) {
  const uint32_t sum = x + y + (carry & 1);
  return {sum, spread_sign(choose(x ^ y, ~sum, x))};
}

// Maps a number, signed or not as the instruction says, to a signed one in the same order.
template <Opcode kOpcode>
constexpr int32_t rank(const In<kOpcode>& in, uint32_t number) {
  return static_cast<int32_t>(number ^ (in.template ones<Modifier::Unsigned>() << 31));
}

// All ones if the instruction takes the number as negative.
template <Opcode kOpcode, typename Word>
constexpr Word sign_of(const In<kOpcode>& in, Word number) {
  return spread_sign(number) & ~in.template ones<Modifier::Unsigned, Word>();
}

// A signed product is the unsigned one, less 2^32 times the other factor for each negative factor.
template <Opcode kOpcode>
constexpr uint32_t upper_product(const In<kOpcode>& in) {
  const auto upper = static_cast<uint32_t>(uint64_t{in.a} * in.b >> 32);
  return upper - (sign_of(in, in.a) & in.b) - (sign_of(in, in.b) & in.a);
}

// Unlike C++'s shifts, these take any count.
template <typename Word>
constexpr Word shift_left(Word word, uint32_t count) {
  return word << (Word{count} % kBits<Word>)&ones_if<Word>(Word{count} < kBits<Word>);
}
template <typename Word>
constexpr Word shift_right(Word word, uint32_t count, Word sign = 0) {
  const Word shifted = (word ^ sign) >> (Word{count} % kBits<Word>);
  return (shifted & ones_if<Word>(Word{count} < kBits<Word>)) ^ sign;
}

constexpr uint32_t field_position(uint32_t b) { return b & 0xff; }
constexpr uint32_t field_length(uint32_t b) { return (b >> 8) & 0xff; }
constexpr uint32_t field_mask(uint32_t b) { return ~shift_left(~0U, field_length(b)); }

inline Flagged compute(const In<Opcode::Iadd>& in) {
  const uint32_t negate_a = in.ones<Modifier::NegateA>();
  const uint32_t negate_b = in.ones<Modifier::NegateB>();
  const uint32_t x = in.a ^ negate_a;
  const uint32_t y = in.b ^ negate_b;
  const uint32_t carry = choose(in.ones<Modifier::CarryIn>(), in.p, negate_a | negate_b);
  const Flagged sum = add_with_carry(x, y, carry);
  const uint32_t overflow = spread_sign((x ^ sum.value) & (y ^ sum.value));
  const uint32_t limit = spread_sign(x) ^ INT32_MAX;
  return {choose(overflow & in.ones<Modifier::Saturate>(), limit, sum.value), sum.flag};
}

inline Flagged compute(const In<Opcode::Iscadd>& in) {
  return add_with_carry(in.a << in.c, in.b, 0);
}

inline uint32_t compute(const In<Opcode::Iabs>& in) {
  return choose(spread_sign(in.b), 0 - in.b, in.b);
}

inline uint32_t compute(const In<Opcode::Imin>& in) {
  return rank(in, in.a) < rank(in, in.b) ? in.a : in.b;
}

inline uint32_t compute(const In<Opcode::Imax>& in) {
  return rank(in, in.a) > rank(in, in.b) ? in.a : in.b;
}

inline uint32_t compute(const In<Opcode::Lop>& in) {
  return apply(in.modifiers.get<Logic>(), in.a ^ in.ones<Modifier::InvertA>(),
               in.b ^ in.ones<Modifier::InvertB>());
}

inline Truth compute(const In<Opcode::Isetp>& in) {
  const uint32_t holds = compare(in.modifiers.get<IntCompare>(), rank(in, in.a), rank(in, in.b));
  return {choose(in.ones<Modifier::Chain>(), choose(ones_if(in.a == in.b), in.p, holds),
                 apply(in.modifiers.get<Logic>(), holds, in.p))};
}

inline Flagged compute(const In<Opcode::Imad>& in) {
  const uint32_t negate = in.ones<Modifier::NegateC>();
  const uint32_t half = choose(in.ones<Modifier::High>(), upper_product(in), in.a * in.b);
  return add_with_carry(half, in.c ^ negate, choose(in.ones<Modifier::CarryIn>(), in.p, negate));
}

inline uint64_t compute(const In<Opcode::ImadWide>& in) {
  return (uint64_t{upper_product(in)} << 32 | static_cast<uint32_t>(in.a * in.b)) + in.c;
}

inline uint32_t compute(const In<Opcode::Shl>& in) { return shift_left(in.a, in.b); }
inline uint64_t compute(const In<Opcode::Shl64>& in) { return shift_left(in.a, in.b); }

inline uint32_t compute(const In<Opcode::Shr>& in) {
  return shift_right(in.a, in.b, sign_of(in, in.a));
}

inline uint64_t compute(const In<Opcode::Shr64>& in) {
  return shift_right(in.a, in.b, sign_of(in, in.a));
}

inline uint32_t compute(const In<Opcode::Shf>& in) {
  const uint32_t count = choose(in.ones<Modifier::Wrap>(), in.b % 32, std::min(in.b, 32U));
  const uint32_t rightward = choose(in.ones<Modifier::Right>(), count, 32 - count);
  return shift_right(in.a, rightward) | shift_left(in.c, 32 - rightward);
}

inline uint32_t compute(const In<Opcode::Prmt>& in) {
  const auto pick = [&](unsigned index) {
    const uint32_t nibble = in.b >> (4 * index);
    const uint32_t byte = choose(spread_sign(nibble << 29), in.c, in.a) >> (8 * (nibble % 4));
    return (choose(spread_sign(nibble << 28), spread_sign(byte << 24), byte) & 0xff) << (8 * index);
  };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

inline uint32_t compute(const In<Opcode::Bfe>& in) {
  const uint32_t mask = field_mask(in.b);
  const uint32_t field = shift_right(in.a, field_position(in.b), sign_of(in, in.a)) & mask;
  const uint32_t negative = ones_if(field > mask / 2) & ~in.ones<Modifier::Unsigned>();
  return field | (negative & ~mask);
}

inline uint32_t compute(const In<Opcode::Bfi>& in) {
  const uint32_t position = field_position(in.b);
  return choose(shift_left(field_mask(in.b), position), shift_left(in.a, position), in.c);
}

inline uint32_t compute(const In<Opcode::Popc>& in) { return std::popcount(in.b); }

inline uint32_t compute(const In<Opcode::Flo>& in) {
  const uint32_t zeros = std::countl_zero(in.b ^ sign_of(in, in.b));
  return choose(in.ones<Modifier::FromTop>(), zeros, 31 - zeros) | ones_if(zeros == 32);
}

inline uint32_t compute(const In<Opcode::Brev>& in) {
  const auto swap = [](uint32_t word, unsigned distance, uint32_t lower) {
    return choose(lower, word >> distance, word << distance);
  };
  const uint32_t in_bytes = swap(swap(swap(in.b, 1, 0x55555555), 2, 0x33333333), 4, 0x0f0f0f0f);
  return swap(swap(in_bytes, 8, 0x00ff00ff), 16, 0x0000ffff);
}

}  // namespace smx::arithmetic
