// Writes the instruction tables as the SystemVerilog package isa_pkg, to the file that is named.
#include <fmt/format.h>
#include <fmt/os.h>

#include <bit>
#include <cctype>
#include <exception>
#include <string>
#include <vector>

#include "arch/instruction.h"
#include "arch/stall.h"

namespace smx {
namespace {

using Names = std::vector<std::string_view>;

template <typename Table>
Names names_of(const Table& table) {
  Names names;
  for (const auto& row : table) names.push_back(row.name);
  return names;
}

Names split(std::string_view list) {
  Names names;
  for (size_t comma = list.find(", "); comma != std::string_view::npos; comma = list.find(", ")) {
    names.push_back(list.substr(0, comma));
    list.remove_prefix(comma + 2);
  }
  names.push_back(list);
  return names;
}

std::string snake_case(std::string_view name) {
  std::string out;
  for (const char letter : name) {
    if (std::isupper(letter) != 0 && !out.empty()) out += '_';
    out += static_cast<char>(std::tolower(letter));
  }
  return out;
}

std::string enumeration(std::string_view prefix, std::string_view type, const Names& names,
                        unsigned bits = 0) {
  if (bits == 0) bits = std::bit_width(names.size() - 1);
  return fmt::format("  typedef enum logic [{}:0] {{\n    {}{}\n  }} {}_e;\n\n", bits - 1, prefix,
                     fmt::join(names, fmt::format(",\n    {}", prefix)), type);
}

std::string accessor(const ModifierInfo& modifier) {
  const std::string name = snake_case(modifier.name);
  const std::string type = modifier.is_choice ? name + "_e" : "logic";
  const std::string values =
      modifier.is_choice ? enumeration(modifier.name, name, split(modifier.spelling), modifier.bits)
                         : "";
  return fmt::format(
      "{0}  // {1}\n  function automatic {2} mod_{3}(mods_t mods);\n"
      "    return {2}'(mods[{4}+:{5}]);\n  endfunction\n\n",
      values, modifier.meaning, type, name, modifier.lowest_bit, modifier.bits);
}

// The modifier bits that an instruction has. ISCADD's scale counts among them.
unsigned modifier_bits(const OpcodeInfo& row) {
  constexpr unsigned kScaleBits = 0x1f << 6;
  return modifier_mask(row) | (row.has(Operand::Scale) ? kScaleBits : 0);
}

std::string table_row(const OpcodeInfo& row) {
  using enum Operand;
  const ClassInfo& kind = info(row.instruction_class);
  return fmt::format(
      "    '{{opcode: Op{}, unit: Unit{}, throttle: {}, shared_period: {}, pairing: Pairing{}, "
      "space: Space{}, action: Action{}, d_width: {}, a_width: {}, b_width: {}, c_width: {}, "
      "has_pd: {:d}, has_px: {:d}, has_p: {:d}, has_q: {:d}, has_carry_in: {:d}, "
      "has_carry_out: {:d}, has_subword: {:d}, has_long: {:d}, float_b: {:d}, mod_mask: {}}}",
      row.name, name_in(kUnitNames, kind.unit), kind.throttle, kind.shared_period,
      name_in(kPairingNames, kind.pairing), name_in(kSpaceNames, row.space),
      name_in(kActionNames, row.action), row.d_width(), row.a_width(), row.b_width(), row.c_width(),
      row.has(Pd), row.has(Px), row.has(P), row.has(Q), row.has(Modifier::CarryIn),
      row.has(Modifier::CarryOut), row.has(Modifier::Subword), row.has(Long),
      row.has(B1Float) || row.has(B2Float), modifier_bits(row));
}

constexpr std::string_view kRowType = R"(  typedef struct packed {
    opcode_e    opcode;
    unit_e      unit;
    logic [3:0] throttle;
    logic [2:0] shared_period;
    pairing_e   pairing;
    space_e     space;
    action_e    action;
    logic [2:0] d_width, a_width, b_width, c_width;
    logic       has_pd, has_px, has_p, has_q, has_carry_in, has_carry_out;
    logic       has_subword, has_long, float_b;
    mods_t      mod_mask;
  } opcode_info_t;

)";

std::string package() {
  std::string out =
      "// Generated from the tables in arch/. Do not edit.\n"
      "// verilator lint_off UNUSEDSIGNAL\n"
      "package isa_pkg;\n\n  typedef logic [13:0] mods_t;\n\n";
  out += enumeration("Op", "opcode", names_of(kOpcodes), 8);
  out += enumeration("Special", "special", names_of(kSpecialRegisters));
  out += enumeration("Stall", "stall", names_of(kStalls));
  out += enumeration("Unit", "unit", split(kUnitNames));
  out += enumeration("Pairing", "pairing", split(kPairingNames));
  out += enumeration("Space", "space", split(kSpaceNames));
  out += enumeration("Action", "action", split(kActionNames));
  for (const ModifierInfo& modifier : kModifiers) out += accessor(modifier);

  std::vector<std::string> rows;
  rows.reserve(kOpcodes.size());
  for (const OpcodeInfo& row : kOpcodes) rows.push_back(table_row(row));
  return fmt::format(
      "{0}{1}  localparam int Opcodes = {2};\n"
      "  localparam opcode_info_t OpcodeTable[Opcodes] = '{{\n{3}\n  }};\n\n"
      "  // An unknown opcode is TRAP.\n"
      "  function automatic opcode_info_t opcode_info(logic [7:0] opcode);\n"
      "    return OpcodeTable[opcode < 8'(Opcodes) ? $clog2(Opcodes)'(opcode) : '0];\n"
      "  endfunction\n\nendpackage\n",
      out, kRowType, rows.size(), fmt::join(rows, ",\n"));
}

}  // namespace
}  // namespace smx

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: smx_isa_package FILE.sv");
  fmt::output_file(argv[1]).print("{}", smx::package());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
