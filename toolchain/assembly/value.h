// Typed numbers in assembly text. A value is held as its bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace smx {

struct ValueType {
  // An Any integer may be written signed or unsigned or, from 32 bits up, as a float.
  enum class Kind : uint8_t { Unsigned, Signed, Float, Any };
  Kind kind = Kind::Unsigned;
  unsigned bytes = 4;
};

constexpr ValueType kU32{ValueType::Kind::Unsigned, 4};
constexpr ValueType kS32{ValueType::Kind::Signed, 4};
constexpr ValueType kF32{ValueType::Kind::Float, 4};
constexpr ValueType kF64{ValueType::Kind::Float, 8};

ValueType parse_type(std::string_view name);  // u8 to u64, s8 to s64, f32 or f64.

// Hexadecimal gives a value's bits, whatever its type. Throws Error if the value does not fit.
uint64_t parse_value(std::string_view text, ValueType type);

double to_double(uint64_t bits, ValueType type);  // Of an f32 or an f64.

// The shortest text that parses to the same bits.
std::string format_value(uint64_t bits, ValueType type);

// start + index * step. Integers wrap, and floats are computed in FP64 and then rounded.
uint64_t range_value(uint64_t start, uint64_t step, uint64_t index, ValueType type);

void append_value(std::vector<std::byte>& data, uint64_t bits, ValueType type);
uint64_t value_at(std::span<const std::byte> data, size_t index, ValueType type);

}  // namespace smx
