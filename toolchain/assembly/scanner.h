// Takes one line of assembly text apart, from left to right.
#pragma once

#include <string>
#include <string_view>

namespace smx {

// Blanks between tokens are skipped. The errors thrown here do not name the place.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end();
  bool at_number();
  char peek();  // 0 at the end.
  bool accept(char symbol);
  bool accept(std::string_view whole_word);
  void expect(char symbol);
  void expect_end();

  std::string_view word();  // Letters, digits, '_', '$' and '.'; empty if none is next.
  std::string_view name(std::string_view what);  // A word that starts with no digit.
  std::string_view number();                     // With its sign and exponent.

  [[noreturn]] void fail_expecting(std::string_view what);

 private:
  void skip_blanks();
  std::string_view take(size_t length);

  std::string_view rest_;
};

// A user's text in quotes, shortened and with control characters escaped.
std::string quote(std::string_view text);

}  // namespace smx
