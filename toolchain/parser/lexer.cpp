#include "toolchain/parser/lexer.h"

#include "arch/error.h"

namespace smx::ptx {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_word(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

bool is_long_operator(char first, char second) {
  if (second == '=') return first == '<' || first == '>' || first == '=' || first == '!';
  return first == second && (first == '<' || first == '>' || first == '&' || first == '|');
}

}  // namespace

Lexer::Lexer(std::string_view text, std::string_view origin, TextPosition start)
    : text_(text), origin_(origin), cursor_(start) {
  if (start.offset == 0) check_encoding();
  next();
}

void Lexer::check_encoding() {
  token_.line = 1;
  if (text_.starts_with(kByteOrderMark)) cursor_.offset = kByteOrderMark.size();
  if (text_.starts_with("\xff\xfe") || text_.starts_with("\xfe\xff")) {
    fail("the text is UTF-16; save it as UTF-8");
  }
  if (text_.find('\n') == std::string_view::npos && text_.find('\r') != std::string_view::npos) {
    fail("its lines end in CR alone; save it with LF or CRLF");
  }
}

TextPosition Lexer::position() const {
  return {static_cast<size_t>(token_.text.data() - text_.data()), token_.line};
}

char Lexer::look(size_t ahead) const {
  return cursor_.offset + ahead < text_.size() ? text_[cursor_.offset + ahead] : '\0';
}

void Lexer::skip_blanks() {
  for (;;) {
    const char c = look();
    size_t end = cursor_.offset + 1;
    if (c == '/' && look(1) == '/') {
      end = std::min(text_.find('\n', end), text_.size());
    } else if (c == '/' && look(1) == '*') {
      end = text_.find("*/", end + 1);
      token_.line = cursor_.line;
      if (end == std::string_view::npos) fail("this comment never ends");
      end += 2;
    } else if (c != ' ' && (c < '\t' || c > '\r')) {
      return;
    }
    for (; cursor_.offset < end; ++cursor_.offset) cursor_.line += look() == '\n' ? 1 : 0;
  }
}

void Lexer::scan_word() {
  for (++cursor_.offset;; ++cursor_.offset) {
    if (look() == ':' && look(1) == ':') {
      ++cursor_.offset;
    } else if (!is_word(look())) {
      return;
    }
  }
}

void Lexer::scan_number() {
  const bool decimal = look() != '0' || !is_letter(look(1)) || (look(1) | ' ') == 'e';
  while (is_word(look()) || look() == '.') {
    const bool signed_exponent =
        decimal && (look() | ' ') == 'e' && (look(1) == '-' || look(1) == '+');
    cursor_.offset += signed_exponent ? 2 : 1;
  }
}

void Lexer::scan_string() {
  for (++cursor_.offset; look() != '"'; cursor_.offset += look() == '\\' ? 2 : 1) {
    if (look() == '\n' || look() == '\0') fail("this string never ends");
  }
  ++cursor_.offset;
}

Token Lexer::next() {
  const Token previous = token_;
  skip_blanks();
  const size_t start = cursor_.offset;
  const char c = look();
  token_.line = cursor_.line;
  if (start == text_.size()) {
    token_.kind = Token::Kind::End;
  } else if (is_digit(c)) {
    token_.kind = Token::Kind::Number;
    scan_number();
  } else if (is_word(c) || c == '%' || c == '.') {
    token_.kind = c == '.' ? Token::Kind::Directive : Token::Kind::Name;
    scan_word();
  } else if (c == '"') {
    token_.kind = Token::Kind::String;
    scan_string();
  } else if (c > ' ' && c <= '~') {
    token_.kind = Token::Kind::Symbol;
    cursor_.offset += is_long_operator(c, look(1)) ? 2 : 1;
  } else {
    fail(fmt::format("the byte {:#04x} cannot appear in PTX", static_cast<uint8_t>(c)));
  }
  token_.text = text_.substr(start, cursor_.offset - start);
  return previous;
}

bool Lexer::accept(std::string_view text) {
  if (token_.text != text) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return next().text;
}

void Lexer::skip_braces(const std::function<void(const Token&)>& visit) {
  const uint32_t line = token_.line;
  expect("{");
  for (size_t depth = 1; depth != 0; next()) {
    if (at(Token::Kind::End)) fail(fmt::format("the '{{' of line {} is never closed", line));
    if (token_.text[0] == '{') ++depth;
    if (token_.text[0] == '}') --depth;
    if (visit) visit(token_);
  }
}

void Lexer::skip_line(uint32_t line) {
  while (!at(Token::Kind::End) && token_.line == line) next();
}

void Lexer::fail(const std::string& message) const {
  throw Error("{}:{}: {}", origin_, token_.line, message);
}

void Lexer::fail_expecting(std::string_view what) const {
  if (at(Token::Kind::End)) fail(fmt::format("expected {}, but the text ends", what));
  fail(fmt::format("expected {}, but found '{}'", what, token_.text.substr(0, 80)));
}

}  // namespace smx::ptx
