#include "toolchain/assembly/value.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "arch/error.h"
#include "toolchain/assembly/scanner.h"

namespace smx {
namespace {

using Kind = ValueType::Kind;

uint64_t all_ones(ValueType type) { return ~uint64_t{0} >> (64 - 8 * type.bytes); }

std::string type_name(ValueType type) {
  return fmt::format("{}{}", "usfb"[static_cast<size_t>(type.kind)], 8 * type.bytes);
}

[[noreturn]] void fail_to_fit(std::string_view text, ValueType type) {
  throw Error("{} does not fit the type {}", quote(text), type_name(type));
}

template <typename T, typename... Base>
T convert(std::string_view digits, std::string_view text, ValueType type, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base...);
  if (error == std::errc::result_out_of_range) fail_to_fit(text, type);
  if (error != std::errc() || end != digits.end()) {
    throw Error("{} is not a number of type {}", quote(text), type_name(type));
  }
  return value;
}

uint64_t parse_float_magnitude(std::string_view digits, std::string_view text, ValueType type) {
  if (digits == "nan") return all_ones(type) >> 1;
  if (type.bytes == 8) return std::bit_cast<uint64_t>(convert<double>(digits, text, type));
  return std::bit_cast<uint32_t>(convert<float>(digits, text, type));
}

}  // namespace

ValueType parse_type(std::string_view name) {
  for (const Kind kind : {Kind::Unsigned, Kind::Signed, Kind::Float}) {
    for (unsigned bytes = kind == Kind::Float ? 4 : 1; bytes <= 8; bytes *= 2) {
      if (type_name({kind, bytes}) == name) return {kind, bytes};
    }
  }
  throw Error("{} is not a type: use u8, u16, u32, u64, s8, s16, s32, s64, f32 or f64",
              quote(name));
}

uint64_t parse_value(std::string_view text, ValueType type) {
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative || text.starts_with('+') ? 1 : 0);
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  const bool whole =
      hexadecimal || digits.find_first_not_of("0123456789") == std::string_view::npos;
  const uint64_t sign_bit = all_ones(type) / 2 + 1;

  if (type.kind == Kind::Float ? !hexadecimal : type.kind == Kind::Any && !whole) {
    return parse_float_magnitude(digits, text, type) | (negative ? sign_bit : 0);
  }
  const auto magnitude =
      convert<uint64_t>(digits.substr(hexadecimal ? 2 : 0), text, type, hexadecimal ? 16 : 10);
  uint64_t largest = type.kind == Kind::Signed && !hexadecimal ? sign_bit - 1 : all_ones(type);
  if (negative) largest = type.kind == Kind::Signed || type.kind == Kind::Any ? sign_bit : 0;
  if (magnitude > largest) fail_to_fit(text, type);
  return (negative ? -magnitude : magnitude) & all_ones(type);
}

double to_double(uint64_t bits, ValueType type) {
  return type.bytes == 8 ? std::bit_cast<double>(bits)
                         : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

std::string format_value(uint64_t bits, ValueType type) {
  if (type.kind == Kind::Float) {
    const double value = to_double(bits, type);
    if (std::isnan(value)) return fmt::format("{:#x}", bits);
    std::string text =
        type.bytes == 8 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
    return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
  }
  if (type.kind == Kind::Unsigned) return fmt::format("{}", bits);
  const unsigned unused_bits = 64 - 8 * type.bytes;
  const int64_t value = static_cast<int64_t>(bits << unused_bits) >> unused_bits;
  const bool small = value >= -4096 && value <= 4096;
  return type.kind == Kind::Signed || small ? fmt::format("{}", value) : fmt::format("{:#x}", bits);
}

uint64_t range_value(uint64_t start, uint64_t step, uint64_t index, ValueType type) {
  if (step == 0) return start;
  if (type.kind != Kind::Float) return (start + index * step) & all_ones(type);
  const double value = to_double(start, type) + static_cast<double>(index) * to_double(step, type);
  return type.bytes == 8 ? std::bit_cast<uint64_t>(value)
                         : std::bit_cast<uint32_t>(static_cast<float>(value));
}

void append_value(std::vector<std::byte>& data, uint64_t bits, ValueType type) {
  for (unsigned i = 0; i < type.bytes; ++i) data.push_back(static_cast<std::byte>(bits >> (8 * i)));
}

uint64_t value_at(std::span<const std::byte> data, size_t index, ValueType type) {
  uint64_t bits = 0;
  std::memcpy(&bits, &data[index * type.bytes], type.bytes);
  return bits;
}

}  // namespace smx
