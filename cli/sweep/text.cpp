#include "cli/sweep/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <nlohmann/json.hpp>

namespace smx::sweep {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

bool is_ascii(char letter) { return static_cast<unsigned char>(letter) < 0x80; }

}  // namespace

uint64_t whole_number(std::string_view place, std::string_view text, uint64_t lowest,
                      uint64_t highest) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < lowest || value > highest)
    throw Error("{}: '{}' is not a whole number from {} to {}", place, text, lowest, highest);
  return value;
}

std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (quote == 0 && kBlanks.find(letter) != std::string_view::npos) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    const bool escapes = letter == '\\' && at + 1 < line.size() && quote != '\'' &&
                         (quote == 0 || line[at + 1] == '"' || line[at + 1] == '\\');
    if (escapes) {
      words.back() += line[++at];
    } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) throw Error("a quote is not closed in: {}", line);
  return words;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string_view last_line(std::string_view text) {
  text = trimmed(text);
  return text.substr(text.find_last_of('\n') + 1);
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  using nlohmann::json;
  std::string result(text);
  if (!std::ranges::all_of(result, is_ascii)) {
    result = json::parse(json(result).dump(-1, ' ', false, json::error_handler_t::replace));
    // XML has no place for U+FFFE and U+FFFF.
    for (const char* barred : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
      for (size_t at = 0; (at = result.find(barred, at)) != std::string::npos;)
        result.replace(at, 3, "\xef\xbf\xbd");
    }
  }
  std::ranges::replace_if(
      result, [](char letter) { return is_ascii(letter) && std::iscntrl(letter) != 0; }, ' ');
  return result;
}

std::string csv_text(std::string_view text) {
  std::string plain = printable(text);
  // A spreadsheet would take it for a formula.
  if (trimmed(plain).find_first_of("=+-@") == 0) plain.insert(0, "'");
  if (plain.find_first_of(",;\"") == std::string::npos) return plain;
  std::string quoted = "\"";
  for (const char letter : plain) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string json_text(std::string_view text) { return nlohmann::json(printable(text)).dump(); }

std::string xml_text(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&'\"").find(letter) != std::string_view::npos;
    result += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return result;
}

std::string markdown_text(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) {
    const bool in_word = !result.empty() && std::isalnum(result.back() & 0xff) != 0;
    if (std::string_view("\\`*[]<>|&~$").find(letter) != std::string_view::npos ||
        (letter == '_' && !in_word)) {
      result += '\\';
    }
    result += letter;
  }
  return result;
}

size_t letters_in(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace smx::sweep
