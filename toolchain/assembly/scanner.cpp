#include "toolchain/assembly/scanner.h"

#include <algorithm>

#include "arch/error.h"

namespace smx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         c == '.';
}

size_t word_end(std::string_view text, size_t start) {
  while (start < text.size() && is_word_character(text[start])) ++start;
  return start;
}

size_t sign_length(std::string_view text) {
  return text.starts_with('-') || text.starts_with('+') ? 1 : 0;
}

}  // namespace

void Scanner::skip_blanks() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
}

std::string_view Scanner::take(size_t length) {
  const std::string_view taken = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return taken;
}

bool Scanner::at_end() {
  skip_blanks();
  return rest_.empty();
}

char Scanner::peek() { return at_end() ? '\0' : rest_.front(); }

bool Scanner::at_number() {
  skip_blanks();
  const std::string_view magnitude = rest_.substr(sign_length(rest_));
  const std::string_view token = magnitude.substr(0, word_end(magnitude, 0));
  return !token.empty() && (is_digit(token.front()) || token == "inf" || token == "nan");
}

bool Scanner::accept(char symbol) {
  if (peek() != symbol) return false;
  rest_.remove_prefix(1);
  return true;
}

bool Scanner::accept(std::string_view whole_word) {
  Scanner ahead = *this;
  if (ahead.word() != whole_word) return false;
  *this = ahead;
  return true;
}

void Scanner::expect(char symbol) {
  if (!accept(symbol)) fail_expecting(quote({&symbol, 1}));
}

void Scanner::expect_end() {
  accept(';');
  if (!at_end()) fail_expecting("the end of the line");
}

std::string_view Scanner::word() {
  skip_blanks();
  return take(word_end(rest_, 0));
}

std::string_view Scanner::name(std::string_view what) {
  if (!is_word_character(peek()) || is_digit(peek())) fail_expecting(what);
  return word();
}

std::string_view Scanner::number() {
  if (!at_number()) fail_expecting("a number");
  size_t end = word_end(rest_, sign_length(rest_));
  const bool hexadecimal = rest_.substr(0, end).find_first_of("xX") != std::string_view::npos;
  if (!hexadecimal && (rest_[end - 1] == 'e' || rest_[end - 1] == 'E')) {
    end = word_end(rest_, end + sign_length(rest_.substr(end)));
  }
  return take(end);
}

void Scanner::fail_expecting(std::string_view what) {
  if (at_end()) throw Error("expected {} before the end of the line", what);
  throw Error("expected {}, not {}", what,
              quote(rest_.substr(0, rest_.find_last_not_of(" \t\r") + 1)));
}

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 40;
  std::string out = "'";
  for (const char c : text.substr(0, kLongest)) {
    out += c >= ' ' && c <= '~' ? std::string(1, c)
                                : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return out + (text.size() > kLongest ? "...'" : "'");
}

}  // namespace smx
