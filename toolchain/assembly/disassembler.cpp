#include "toolchain/assembly/disassembler.h"

#include <fmt/core.h>

#include <set>
#include <vector>

#include "toolchain/assembly/spelling.h"

namespace smx {
namespace {

std::string register_text(uint8_t reg) {
  return reg == kZeroRegister ? "RZ" : fmt::format("R{}", reg);
}

std::string predicate_text(Predicate predicate) {
  return (predicate.negated ? "!" : "") +
         (predicate.index == kTruePredicate ? "PT" : fmt::format("P{}", predicate.index));
}

std::string address_text(uint8_t base, int32_t offset) {
  if (base == kZeroRegister) return fmt::format("[{:#x}]", offset);
  if (offset == 0) return fmt::format("[R{}]", base);
  return fmt::format("[R{}{:+#x}]", base, offset);
}

std::string constant_text(const Instruction& in, uint8_t base = kZeroRegister) {
  return fmt::format("c[{}]{}", in.bank, address_text(base, in.immediate));
}

std::string label_text(int64_t pc) { return fmt::format("L{}", pc); }

// Puts the marks of source A, B or C around its text. A negated number is -(5), since -5 is a
// number.
std::string marked(const Instruction& in, char source, std::string text, bool is_number = false) {
  const auto has = [&](char mark) {
    const auto modifier = find_mark(info(in.opcode), source, mark);
    return modifier && in.modifiers.has(*modifier);
  };
  if (has('|')) {
    text = "|" + text + "|";
  } else if (is_number && has('-')) {
    text = "(" + text + ")";
  }
  if (has('~')) return "~" + text;
  return has('-') ? "-" + text : text;
}

std::string b_text(const Instruction& in) {
  if (in.form == Form::ConstantB) return marked(in, 'B', constant_text(in));
  if (in.form != Form::Immediate) return marked(in, 'B', register_text(in.b));
  const ValueType type = source_type(info(in.opcode), 'B');
  const uint64_t bits = uint64_t{static_cast<uint32_t>(in.immediate)} << (8 * type.bytes - 32);
  return marked(in, 'B', format_value(bits, type), true);
}

std::string operand_text(const Instruction& in, Operand operand, uint32_t pc) {
  using enum Operand;
  switch (operand) {
    case D1:
    case D2:
    case D4:
      return register_text(in.d);
    case A1:
    case A2:
      return marked(in, 'A', register_text(in.a));
    case B1:
    case B1Float:
    case B2Float:
      return b_text(in);
    case C1:
    case C2:
    case C4:
      return marked(in, 'C', in.form == Form::ConstantC ? constant_text(in) : register_text(in.c));
    case Pd:
    case Px:
      return predicate_text({in.pd});
    case P:
      return predicate_text(in.p);
    case Q:
      return predicate_text(in.q);
    case Address1:
    case Address2:
      return address_text(in.a, in.immediate);
    case ConstantAddress:
      return constant_text(in, in.a);
    case Target:
      return label_text(int64_t{pc} + in.immediate);
    case Long:
      return fmt::format("{:#x}", static_cast<uint32_t>(in.immediate));
    case Special:
      if (static_cast<uint32_t>(in.immediate) >= kSpecialRegisters.size()) return "SR_?";
      return std::string(kSpecialRegisters[in.immediate].spelling);
    case Scale:
      return std::to_string(in.scale);
  }
  return {};
}

// ISETP.EQ and LOP.AND read better in full, and FADD.RN or LDG.CA.B32 do not.
bool default_goes_unsaid(const OpcodeInfo& row, Modifier choice) {
  if (choice == Modifier::Logic) return row.has(Operand::Pd) && !row.has(Operand::Q);
  return choice == Modifier::Round || choice == Modifier::Subword || choice == Modifier::Cache;
}

std::string mnemonic_text(const Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  std::string text(row.mnemonic);
  for (const Modifier modifier : row.modifiers) {
    const unsigned value = in.modifiers.value(modifier);
    const bool is_choice = info(modifier).is_choice;
    if (is_mark(modifier) || (value == 0 && (!is_choice || default_goes_unsaid(row, modifier))))
      continue;
    const auto words = spellings(modifier);
    const size_t index = is_choice ? value : 0;
    text += fmt::format(".{}", index < words.size() ? words[index] : "?");
  }
  return text;
}

std::string literals_text(std::vector<std::byte> literals) {
  constexpr size_t kWordsInLine = 6;
  const size_t words = (literals.size() + 3) / 4;
  literals.resize(4 * words);
  std::string text;
  for (size_t i = 0; i < words; ++i) {
    text += fmt::format("{}{:#010x}", i % kWordsInLine == 0 ? ".literals u32 = " : ", ",
                        value_at(literals, i, kU32));
    if ((i + 1) % kWordsInLine == 0 || i + 1 == words) text += '\n';
  }
  return text;
}

std::string source_text(const KernelImage& kernel, size_t pc) {
  if (pc >= kernel.lines.size()) return {};
  const SourceLine& source = kernel.lines[pc];
  std::string text = source.line == 0 ? "" : fmt::format("  line {}", source.line);
  if (source.cuda_line != 0 && source.cuda_file < kernel.cuda_files.size()) {
    const std::string& path = kernel.cuda_files[source.cuda_file];
    text += fmt::format("  {}:{}", path.substr(path.rfind('/') + 1), source.cuda_line);
  }
  return text;
}

}  // namespace

std::string disassemble(const Instruction& instruction, uint32_t pc) {
  std::string text;
  if (instruction.guard != Predicate{}) text = "@" + predicate_text(instruction.guard) + " ";
  text += mnemonic_text(instruction);
  const char* separator = " ";
  for (const Operand operand : info(instruction.opcode).operands) {
    text += separator + operand_text(instruction, operand, pc);
    separator = ", ";
  }
  return text;
}

std::string disassemble(const KernelImage& kernel) {
  std::string text = fmt::format(".kernel {}\n.registers {}\n", kernel.name, kernel.registers);
  if (kernel.shared_bytes != 0) text += fmt::format(".shared {}\n", kernel.shared_bytes);
  if (kernel.local_bytes != 0) text += fmt::format(".local {}\n", kernel.local_bytes);
  text += literals_text(kernel.literals);

  std::set<int64_t> targets;
  for (uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    const Instruction instruction = decode(kernel.code[pc]);
    if (info(instruction.opcode).has(Operand::Target))
      targets.insert(int64_t{pc} + instruction.immediate);
  }
  for (uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    if (targets.contains(pc)) text += label_text(pc) + ":\n";
    text += fmt::format("  {:<48} // {:4}{}\n", disassemble(decode(kernel.code[pc]), pc), pc,
                        source_text(kernel, pc));
  }
  return text;
}

}  // namespace smx
