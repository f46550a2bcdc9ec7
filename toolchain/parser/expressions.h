// Literals, and the constant expressions that can stand for them.
#pragma once

#include <charconv>

#include "toolchain/parser/lexer.h"
#include "toolchain/parser/syntax.h"

namespace smx::ptx {

// Whether the next token starts one. '!' may also negate a predicate, and is left out.
bool at_expression(const Lexer& lexer);
Literal parse_expression(Lexer& lexer);

// A plain whole number.
uint64_t parse_count(Lexer& lexer, uint64_t maximum);

// Any "+ 4" or "- 2 * 8" that follows a name.
uint64_t parse_offset(Lexer& lexer);

// Whether the whole text is one number.
template <typename Number, typename... Base>
bool read_number(std::string_view digits, Number& number, Base... base) {
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, number, base...);
  return result.ec == std::errc() && result.ptr == end;
}

}  // namespace smx::ptx
