// Floats of up to 32 bits taken apart and put together in integers, for what the host cannot do:
// FP16, and the special functions.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "arch/isa.h"

namespace smx::arithmetic {

// A finite number's magnitude is significand * 2^exponent.
struct Number {
  enum Kind : uint8_t { Finite, Infinite, Nan };
  Kind kind = Finite;
  bool negative = false;
  uint64_t significand = 0;  // Below 2^62.
  int exponent = 0;

  constexpr bool is_zero() const { return kind == Finite && significand == 0; }
};

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  constexpr uint32_t sign() const { return 1U << (exponent_bits + fraction_bits); }
  constexpr uint32_t hidden_bit() const { return 1U << fraction_bits; }
  constexpr uint32_t infinity() const { return sign() - hidden_bit(); }
  // The weight of a subnormal's last bit.
  constexpr int lowest_exponent() const { return 2 - (1 << (exponent_bits - 1)) - fraction_bits; }

  constexpr uint32_t flush(uint32_t bits) const {
    return (bits & infinity()) == 0 ? bits & sign() : bits;
  }

  constexpr Number unpack(uint32_t bits) const {
    const bool negative = (bits & sign()) != 0;
    const uint32_t magnitude = bits & (sign() - 1);
    if (magnitude >= infinity()) {
      return {magnitude == infinity() ? Number::Infinite : Number::Nan, negative};
    }
    const int binade = std::max(static_cast<int>(magnitude >> fraction_bits) - 1, 0);
    return {Number::Finite, negative, magnitude - (binade << fraction_bits),
            lowest_exponent() + binade};
  }

  // Rounds the number. Every NaN becomes all ones but the sign.
  constexpr uint32_t pack(const Number& number, Round round = Round::RN) const {
    const uint32_t sign_bit = number.negative ? sign() : 0;
    if (number.kind == Number::Nan) return sign() - 1;
    if (number.kind == Number::Infinite) return sign_bit | infinity();
    if (number.significand == 0) return sign_bit;

    const int top = number.exponent + 63 - std::countl_zero(number.significand);
    const int last = std::max(top - fraction_bits, lowest_exponent());
    const int dropped = std::clamp(last - number.exponent, 0, 63);
    const uint64_t scaled = number.significand << std::max(number.exponent - last, 0);
    const uint64_t dropped_mask = (uint64_t{1} << dropped) - 1;
    const bool away = round == (number.negative ? Round::RM : Round::RP);
    const uint64_t to_nearest = (dropped_mask + ((scaled >> dropped) & 1)) / 2;
    const uint64_t increment = round == Round::RN ? to_nearest : away ? dropped_mask : 0;
    // The hidden bit, and any carry from rounding, add themselves to the exponent field.
    const uint64_t magnitude = (static_cast<uint64_t>(last - lowest_exponent()) << fraction_bits) +
                               ((scaled + increment) >> dropped);
    const uint32_t largest = round == Round::RN || away ? infinity() : infinity() - 1;
    return sign_bit | std::min<uint64_t>(magnitude, largest);
  }
};

constexpr FloatFormat kHalf{5, 10};
constexpr FloatFormat kSingle{8, 23};
constexpr FloatFormat kUpperDouble{11, 20};  // A double's upper word.

}  // namespace smx::arithmetic
