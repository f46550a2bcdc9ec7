// Compares a model's outputs with a real GPU's. Usage: smx_compare_records RULE GPU_RECORD RECORD
//
// Prints one verdict, and exits with 0 for a match, 1 for a mismatch and 2 for unusable input.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "arch/error.h"
#include "arch/host/files.h"
#include "toolchain/assembly/scanner.h"
#include "toolchain/assembly/spelling.h"

namespace smx {
namespace {

using Bytes = std::vector<std::byte>;

// Floats may differ by tolerance * max(1, |the GPU's value|). Without a type, bytes must be equal.
struct Rule {
  std::optional<ValueType> type;
  double tolerance = 0;
};

struct Outputs {
  std::string text;  // The exit status and standard output.
  std::vector<Bytes> copies;
};

template <typename T, typename... Base>
bool parse(std::string_view text, T& value, Base... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc() && end == text.end();
}

std::vector<Rule> parse_rules(std::string_view list) {
  std::vector<Rule> rules;
  for (const std::string_view text : split(list, ",")) {
    Rule& rule = rules.emplace_back();
    if (text == "exact") continue;
    rule.type = text.starts_with("f32:") ? kF32 : kF64;
    const bool is_float = text.starts_with("f32:") || text.starts_with("f64:");
    if (!is_float || !parse(text.substr(4), rule.tolerance) ||
        !(rule.tolerance > 0 && rule.tolerance < 1)) {
      throw Error("{} is not exact, f32:TOLERANCE or f64:TOLERANCE", quote(text));
    }
  }
  return rules;
}

bool append_hexadecimal(std::string digits, Bytes& bytes) {
  std::erase(digits, ' ');
  for (size_t i = 0; i < digits.size(); i += 2) {
    uint8_t byte = 0;
    if (!parse(std::string_view(digits).substr(i, 2), byte, 16)) return false;
    bytes.push_back(std::byte{byte});
  }
  return digits.size() % 2 == 0;
}

Outputs read_outputs(const std::string& path) {
  std::string contents = read_file(path);
  std::erase(contents, '\r');
  Outputs outputs;
  size_t stated_bytes = 0;
  size_t number = 0;
  for (const std::string_view line : split(contents, "\n")) {
    ++number;
    bool sound = true;
    if (line.starts_with(' ')) {
      sound =
          !outputs.copies.empty() && append_hexadecimal(std::string(line), outputs.copies.back());
    } else if (!outputs.copies.empty() && outputs.copies.back().size() != stated_bytes) {
      sound = false;
    } else if (line.starts_with("copy ")) {
      outputs.copies.emplace_back();
      sound = parse(line.substr(5), stated_bytes);
    } else if (line.starts_with("status ") || line.starts_with("stdout ")) {
      outputs.text += fmt::format("{}{}", outputs.text.empty() ? "" : "; ", line);
    } else if (line == "end") {
      return outputs;
    }
    if (!sound) throw Error("{}:{}: the record is damaged", path, number);
  }
  throw Error("{}: the record is cut short", path);
}

// The first difference between two copies.
std::optional<std::string> difference(const Bytes& want, const Bytes& got, const Rule& rule) {
  if (want.size() != got.size())
    return fmt::format("has {} bytes, not {}", got.size(), want.size());
  const ValueType type = rule.type.value_or(ValueType{ValueType::Kind::Unsigned, 1});
  if (want.size() % type.bytes != 0)
    throw Error("a copy of {} bytes is not an array of floats", want.size());
  for (size_t i = 0; i < want.size() / type.bytes; ++i) {
    const uint64_t wanted = value_at(want, i, type);
    const uint64_t found = value_at(got, i, type);
    if (wanted == found) continue;
    if (rule.type) {
      const double a = to_double(wanted, type);
      const double b = to_double(found, type);
      if (std::isnan(a) && std::isnan(b)) continue;
      if (std::isfinite(a) && std::abs(a - b) <= rule.tolerance * std::max(1.0, std::abs(a)))
        continue;
    }
    return fmt::format("has {} at byte {}, not {}", format_value(found, type), i * type.bytes,
                       format_value(wanted, type));
  }
  return std::nullopt;
}

std::optional<std::string> difference(const Outputs& want, const Outputs& got,
                                      const std::vector<Rule>& rules) {
  for (size_t i = 0; i < std::min(want.copies.size(), got.copies.size()); ++i) {
    const auto found =
        difference(want.copies[i], got.copies[i], rules[std::min(i, rules.size() - 1)]);
    if (found) return fmt::format("copy {} {}", i + 1, *found);
  }
  if (want.text != got.text) return fmt::format("gave '{}', not '{}'", got.text, want.text);
  if (want.copies.size() != got.copies.size())
    return fmt::format("made {} copies, not {}", got.copies.size(), want.copies.size());
  return std::nullopt;
}

int compare(const std::vector<std::string>& arguments) {
  if (arguments.size() != 3) throw Error("usage: smx_compare_records RULE GPU_RECORD RECORD");
  const std::vector<Rule> rules = parse_rules(arguments[0]);
  const Outputs want = read_outputs(arguments[1]);
  const Outputs got = read_outputs(arguments[2]);
  if (want.copies.empty()) throw Error("{} holds no data from the GPU", arguments[1]);
  if (const auto found = difference(want, got, rules)) {
    fmt::print("MISMATCH: {}\n", *found);
    return 1;
  }
  fmt::print("matches {}\n", want.copies == got.copies ? "exactly" : "within " + arguments[0]);
  return 0;
}

}  // namespace
}  // namespace smx

int main(int argc, char** argv) {
  try {
    return smx::compare({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::printf("ERROR: %s\n", error.what());
    return 2;
  }
}
