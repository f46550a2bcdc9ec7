// How traces spell what they show.
#pragma once

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <cstdint>
#include <string>
#include <string_view>

#include "arch/isa.h"
#include "arch/lanes.h"

namespace smx::trace {

// An enum's value in plain words: "shared conflict" for SharedConflict, and "L1 hit" for L1Hit.
template <typename Enum>
std::string words_for(std::string_view names, Enum value) {
  const std::string_view name = name_in(names, value);
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i != 0 && std::isupper(name[i]) != 0) words += ' ';
    const bool before_digit = i + 1 < name.size() && std::isdigit(name[i + 1]) != 0;
    words += before_digit ? name[i] : static_cast<char>(std::tolower(name[i]));
  }
  return words;
}

// Users' names go into lines and columns, which no control character of theirs may break.
inline std::string printable(std::string text) {
  for (char& letter : text) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') letter = '?';
  }
  return text;
}

// The lanes' values in hexadecimal: one if they are equal, the first and the step if they go in
// equal steps, and otherwise all, with a dash for a lane that is off.
template <typename Value>
std::string lanes_text(const std::array<Value, kWarpSize>& values, LaneMask lanes) {
  if (lanes == 0) return "";
  const unsigned first = lowest_bit(lanes);
  const bool has_next = first + 1 < kWarpSize && has_bit(lanes, first + 1);
  const Value step = has_next ? values[first + 1] - values[first] : 0;
  bool steps = true;
  for (const unsigned lane : SetBits(lanes))
    steps &= values[lane] == values[first] + step * (lane - first);
  if (steps && step == 0) return fmt::format("{:#x}", values[first]);
  if (steps)
    return fmt::format("{:#x} step {}", values[first],
                       static_cast<std::make_signed_t<Value>>(step));
  std::string text;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (lane != 0) text += ' ';
    if (has_bit(lanes, lane)) {
      fmt::format_to(std::back_inserter(text), "{:x}", values[lane]);
    } else {
      text += '-';
    }
  }
  return text;
}

}  // namespace smx::trace
