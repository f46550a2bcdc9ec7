#include "toolchain/assembly/instruction_parser.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include "arch/error.h"
#include "arch/kernel.h"
#include "toolchain/assembly/spelling.h"

namespace smx {
namespace {

using Words = std::vector<std::string_view>;

// The words left after taking out the row's mnemonic, if that is among them in order.
std::optional<Words> without_mnemonic(Words words, const OpcodeInfo& row) {
  if (row.mnemonic.substr(0, row.mnemonic.find('.')) != words.front()) return std::nullopt;
  auto position = words.begin();
  for (const std::string_view part : split(row.mnemonic, ".")) {
    position = std::find(position, words.end(), part);
    if (position == words.end()) return std::nullopt;
    position = words.erase(position);
  }
  return words;
}

// The number in R12 or P3, if it is below `limit`.
std::optional<uint8_t> numbered(std::string_view word, char prefix, unsigned limit) {
  if (!word.starts_with(prefix)) return std::nullopt;
  unsigned number = 0;
  const auto [end, error] = std::from_chars(word.begin() + 1, word.end(), number);
  if (error != std::errc() || end != word.end() || number >= limit) return std::nullopt;
  return number;
}

class InstructionParser {
 public:
  InstructionParser(Scanner& text, Symbols& symbols) : text_(text), symbols_(symbols) {}

  Instruction parse() {
    if (text_.accept('@')) out_.guard = predicate();
    mnemonic(text_.name("an instruction"));
    bool first = true;
    for (const Operand kind : row().operands) {
      if (!first && (text_.at_end() || text_.peek() == ';') && may_be_left_out(kind)) continue;
      if (!first && !text_.accept(','))
        text_.fail_expecting(fmt::format("',' and another operand of {}", row().mnemonic));
      operand(kind);
      first = false;
    }
    text_.expect_end();
    if (out_.opcode == Opcode::Iadd && out_.modifiers.has(Modifier::NegateA) &&
        out_.modifiers.has(Modifier::NegateB)) {
      throw Error("IADD can negate only one of its sources");
    }
    return out_;
  }

 private:
  const OpcodeInfo& row() const { return info(out_.opcode); }

  // Only the last operand, where that is a register or a predicate.
  bool may_be_left_out(Operand kind) const {
    using enum Operand;
    return kind == *(row().operands.end() - 1) &&
           (kind == P ||
            ShortList<Operand>{A1, A2, B1, B1Float, B2Float, C1, C2, C4}.contains(kind));
  }

  // Takes the row that explains the most words, so that LDG.CG.64 is LDG.64 with .CG.
  void mnemonic(std::string_view text) {
    const Words words = split(text, ".");
    std::optional<Words> modifiers;
    for (size_t number = 0; number < kOpcodes.size(); ++number) {
      auto rest = without_mnemonic(words, kOpcodes[number]);
      if (rest && (!modifiers || rest->size() < modifiers->size())) {
        modifiers = std::move(rest);
        out_.opcode = static_cast<Opcode>(number);
      }
    }
    if (!modifiers) throw Error("unknown instruction {}", quote(text));
    std::vector<Modifier> seen;
    for (const std::string_view word : *modifiers) {
      const Modifier modifier = set_modifier(word);
      if (std::ranges::count(seen, modifier) != 0)
        throw Error("{} has two {} modifiers", quote(text), info(modifier).name);
      seen.push_back(modifier);
    }
  }

  Modifier set_modifier(std::string_view word) {
    std::string known;
    for (const Modifier modifier : row().modifiers) {
      if (is_mark(modifier)) continue;
      unsigned value = info(modifier).is_choice ? 0 : 1;
      for (const std::string_view spelling : spellings(modifier)) {
        if (spelling == word) {
          out_.modifiers.set(modifier, value);
          return modifier;
        }
        known += fmt::format(" .{}", spelling);
        ++value;
      }
    }
    throw Error("{} has no modifier {}; it takes{}", row().mnemonic, quote(word),
                known.empty() ? " none" : known);
  }

  void operand(Operand kind) {
    using enum Operand;
    switch (kind) {
      case D1:
      case D2:
      case D4:
        out_.d = reg();
        return;
      case A1:
      case A2:
        return marked_source('A');
      case B1:
      case B1Float:
      case B2Float:
        return marked_source('B');
      case C1:
      case C2:
      case C4:
        return marked_source('C');
      case Pd:
      case Px:
        out_.pd = predicate_index();
        return;
      case P:
        out_.p = predicate();
        return;
      case Q:
        out_.q = predicate();
        return;
      case Address1:
      case Address2:
        return address();
      case ConstantAddress:
        if (!text_.accept("c")) text_.fail_expecting("a constant such as c[2][R0+8]");
        return constant(true);
      case Target:
        out_.immediate = symbols_.distance_to(text_.name("a label"));
        return;
      case Long:
        out_.immediate = integer({ValueType::Kind::Any, 4});
        return;
      case Special:
        return special_register();
      case Scale:
        out_.scale = integer({ValueType::Kind::Unsigned, 1});
        return;
    }
  }

  int32_t integer(ValueType type) {
    return static_cast<int32_t>(parse_value(text_.number(), type));
  }

  std::optional<uint8_t> accept_numbered(char prefix, unsigned limit) {
    Scanner ahead = text_;
    const auto number = numbered(ahead.word(), prefix, limit);
    if (number) text_ = ahead;
    return number;
  }

  std::optional<uint8_t> accept_register() {
    return text_.accept("RZ") ? kZeroRegister : accept_numbered('R', kZeroRegister);
  }

  uint8_t reg() {
    if (const auto number = accept_register()) return *number;
    text_.fail_expecting("a register (R0 to R254, or RZ)");
  }

  uint8_t predicate_index() {
    if (text_.accept("PT")) return kTruePredicate;
    if (const auto number = accept_numbered('P', kTruePredicate)) return *number;
    text_.fail_expecting("a predicate (P0 to P6, or PT)");
  }

  Predicate predicate() {
    const bool negated = text_.accept('!');
    return {predicate_index(), negated};
  }

  void special_register() {
    for (size_t number = 0; number < kSpecialRegisters.size(); ++number) {
      if (text_.accept(kSpecialRegisters[number].spelling)) {
        out_.immediate = static_cast<int32_t>(number);
        return;
      }
    }
    text_.fail_expecting("a special register such as SR_TID.X");
  }

  // What may follow the first term in brackets: nothing, + NUMBER or - NUMBER.
  int32_t displacement() {
    if (text_.accept('+')) return integer(kS32);
    if (text_.accept('-')) return static_cast<int32_t>(-static_cast<uint32_t>(integer(kS32)));
    return 0;
  }

  void address() {
    text_.expect('[');
    if (text_.at_number()) {
      out_.immediate = integer(kS32);
    } else {
      out_.a = reg();
      out_.immediate = displacement();
    }
    text_.expect(']');
  }

  // What follows the c of c[bank][offset], c[0][parameter + offset] or c[bank][register + offset].
  void constant(bool may_be_indexed) {
    text_.expect('[');
    const uint32_t bank = integer(kU32);
    if (bank >= kConstantBanks)
      throw Error("there is no constant bank {}; the last is {}", bank, kConstantBanks - 1);
    out_.bank = bank;
    text_.expect(']');
    text_.expect('[');
    if (text_.at_number()) {
      out_.immediate = integer(kS32);
    } else if (const auto base = accept_register()) {
      if (!may_be_indexed) throw Error("only LDC can index a constant bank with a register");
      out_.a = *base;
      out_.immediate = displacement();
    } else {
      const uint32_t offset = symbols_.parameter_offset(text_.name("an offset or a parameter"));
      if (bank != kLaunchBank) throw Error("parameters are in bank {}", kLaunchBank);
      out_.immediate = static_cast<int32_t>(offset + displacement());
    }
    text_.expect(']');
  }

  bool accept_mark(char source, char mark) {
    if (text_.at_number() || !text_.accept(mark)) return false;
    const auto modifier = find_mark(row(), source, mark);
    if (!modifier) throw Error("{} takes no '{}' on its source {}", row().mnemonic, mark, source);
    out_.modifiers.set(*modifier);
    return true;
  }

  void marked_source(char source) {
    accept_mark(source, '-');
    accept_mark(source, '~');
    const bool magnitude = accept_mark(source, '|');
    const bool parenthesis = text_.accept('(');
    if (source == 'A') {
      out_.a = reg();
    } else {
      flexible_source(source);
    }
    if (parenthesis) text_.expect(')');
    if (magnitude) text_.expect('|');
  }

  // B, or a C that follows a B, may be a constant or a number.
  void flexible_source(char source) {
    const bool flexible = row().b_width() != 0;
    const bool is_number = flexible && text_.at_number();
    if (!is_number && !(flexible && text_.accept("c"))) {
      (source == 'B' ? out_.b : out_.c) = reg();
      return;
    }
    if (out_.form != Form::Register) throw Error("only one source may be a number or a constant");
    out_.form = source == 'B' ? Form::ConstantB : Form::ConstantC;
    if (!is_number) return constant(false);

    const ValueType type = source_type(row(), source);
    const uint64_t bits = parse_value(text_.number(), type);
    const auto word = static_cast<int32_t>(type.bytes == 8 ? bits >> 32 : bits);
    const bool fits = type.kind == ValueType::Kind::Float
                          ? fits_float_immediate(word) && (type.bytes == 4 || bits << 32 == 0)
                          : fits_immediate(word);
    if (source == 'B' && fits) {
      out_.form = Form::Immediate;
      out_.immediate = word;
    } else {
      out_.bank = kLiteralBank;
      out_.immediate = symbols_.literal_offset(bits, type);
    }
  }

  Scanner& text_;
  Symbols& symbols_;
  Instruction out_;
};

}  // namespace

Instruction parse_instruction(Scanner& text, Symbols& symbols) {
  return InstructionParser(text, symbols).parse();
}

}  // namespace smx
