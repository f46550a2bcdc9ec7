// Splits PTX text into tokens, one ahead of the parser.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace smx::ptx {

struct Token {
  enum class Kind : uint8_t { End, Name, Directive, Number, String, Symbol };
  Kind kind = Kind::End;
  std::string_view text;  // A directive keeps its dot, and a string its quotes.
  uint32_t line = 0;
};

// A place from which lexing can start again.
struct TextPosition {
  size_t offset = 0;
  uint32_t line = 1;
};

class Lexer {
 public:
  Lexer(std::string_view text, std::string_view origin, TextPosition start = {});

  const Token& peek() const { return token_; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }
  TextPosition position() const;

  Token next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);

  // Skips from an opening brace to just past the one that closes it, showing `visit` each token.
  void skip_braces(const std::function<void(const Token&)>& visit = {});
  // Skips the tokens that remain on `line`.
  void skip_line(uint32_t line);

  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  char look(size_t ahead = 0) const;
  void check_encoding();
  void skip_blanks();
  void scan_word();
  void scan_number();
  void scan_string();

  std::string_view text_;
  std::string_view origin_;
  TextPosition cursor_;
  Token token_;
};

}  // namespace smx::ptx
