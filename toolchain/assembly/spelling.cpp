#include "toolchain/assembly/spelling.h"

namespace smx {

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> spellings(Modifier modifier) {
  return split(info(modifier).spelling, ", ");
}

bool is_mark(Modifier modifier) { return info(modifier).spelling.find_first_of("-~|") == 0; }

std::optional<Modifier> find_mark(const OpcodeInfo& row, char source, char mark) {
  for (const Modifier modifier : row.modifiers) {
    // The name of a mark ends in its source's letter, as NegateA does.
    if (info(modifier).spelling.front() == mark && info(modifier).name.back() == source)
      return modifier;
  }
  return std::nullopt;
}

ValueType source_type(const OpcodeInfo& row, char source) {
  const unsigned registers = source == 'B' ? row.b_width() : row.c_width();
  return {row.has(Operand::B1) ? ValueType::Kind::Any : ValueType::Kind::Float, 4 * registers};
}

}  // namespace smx
