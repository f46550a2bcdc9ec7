// The instruction tables as C++ types.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace smx {

constexpr uint8_t kZeroRegister = 255;  // RZ reads as zero, at any width, and discards writes.
constexpr uint8_t kTruePredicate = 7;   // PT reads as true and discards writes.
constexpr uint8_t kCarry = 8;           // The carry flag is kept as a ninth predicate.
constexpr unsigned kPredicates = 9;
constexpr unsigned kRegisterBanks = 4;
constexpr unsigned kBarriers = 16;

constexpr unsigned register_bank(unsigned reg) { return (reg % 2) + 2 * (reg / 4 % 2); }

enum class Opcode : uint8_t {
#define SMX_INSTRUCTION(name, ...) name,
#define SMX_ACCESS(name, ...) name,
#include "arch/instructions.def"
};

enum class Modifier : uint8_t {
#define SMX_FLAG(name, ...) name,
#define SMX_CHOICE(name, ...) name,
#include "arch/modifiers.def"
};

// One enum for each choice, such as Round::RZ and Cache::NC.
#define SMX_FLAG(...)
#define SMX_CHOICE(name, lowest_bit, bits, meaning, ...) \
  enum class name : uint8_t { __VA_ARGS__ };             \
  constexpr Modifier modifier_of(name /*value*/) { return Modifier::name; }
#include "arch/modifiers.def"

enum class InstructionClass : uint8_t {
#define SMX_CLASS(name, ...) name,
#include "arch/classes.def"
};

enum class SpecialRegister : uint8_t {
#define SMX_SPECIAL(name, ...) name,
#include "arch/special_registers.def"
};

// An enum, and its values' names with ", " between them.
#define SMX_NAMED_ENUM(name, ...)            \
  enum class name : uint8_t { __VA_ARGS__ }; \
  constexpr std::string_view k##name##Names = #__VA_ARGS__
SMX_NAMED_ENUM(Unit, Alu, Fp64, Sfu, Shuffle, Memory, Control);
SMX_NAMED_ENUM(Pairing, Free, Alone, Compare, Special, Slow, Near);
SMX_NAMED_ENUM(Space, None, Global, Shared, Local, Constant);
SMX_NAMED_ENUM(Action, None, Load, Store, LoadLock, StoreUnlock, Atomic, CompareSwap, Fence);

// The name of a value, from such a list.
template <typename Enum>
constexpr std::string_view name_in(std::string_view names, Enum value) {
  for (unsigned i = 0; i < static_cast<unsigned>(value); ++i) {
    const size_t comma = names.find(',');
    if (comma == std::string_view::npos) return "?";
    names.remove_prefix(comma + 2);
  }
  return names.substr(0, names.find(','));
}

// A digit is the operand's width in registers, which start at a multiple of that width.
// clang-format off
enum class Operand : uint8_t {
  D1, D2, D4,          // The destination.
  A1, A2,              // A register.
  B1,                  // A register, a constant, or a signed 20-bit immediate.
  B1Float, B2Float,    // The same, but an immediate is the top 20 bits of a float.
  C1, C2, C4,          // A register, or a constant if B is a register.
  Pd, Px,              // The predicate destination, alone or beside a register destination.
  P, Q,                // Predicate sources, which may be negated.
  Address1, Address2,  // [A + signed 20-bit offset], with a 32- or 64-bit A.
  ConstantAddress,     // c[bank][A + unsigned 16-bit offset], the sum taken modulo 65,536.
  Target,              // A label, held as a signed 20-bit distance from this instruction.
  Long,                // A 32-bit immediate.
  Special,             // A special register.
  Scale,               // A shift count from 0 to 31.
};
// clang-format on

// A list that can be a member of a constexpr table.
template <typename T>
class ShortList {
 public:
  constexpr ShortList(std::initializer_list<T> items) {
    for (const T item : items) items_.at(size_++) = item;
  }
  constexpr const T* begin() const { return items_.data(); }
  constexpr const T* end() const { return items_.data() + size_; }
  constexpr unsigned size() const { return size_; }
  constexpr bool contains(T wanted) const {
    for (const T item : *this) {
      if (item == wanted) return true;
    }
    return false;
  }

 private:
  std::array<T, 8> items_{};
  uint8_t size_ = 0;
};

struct ModifierInfo {
  std::string_view name;
  unsigned lowest_bit;
  unsigned bits;
  bool is_choice;
  std::string_view spelling;  // For a choice, its values with ", " between them.
  std::string_view meaning;
};

struct ClassInfo {
  std::string_view name;
  Unit unit;
  uint8_t throttle;
  uint8_t shared_period;
  Pairing pairing;
  std::string_view meaning;
};

struct SpecialRegisterInfo {
  std::string_view name;
  std::string_view spelling;
  std::string_view meaning;
};

struct OpcodeInfo {
  std::string_view name;
  std::string_view mnemonic;
  InstructionClass instruction_class;
  Space space;
  Action action;
  ShortList<Operand> operands;
  ShortList<Modifier> modifiers;
  std::string_view meaning;

  constexpr bool has(Operand operand) const { return operands.contains(operand); }
  constexpr bool has(Modifier modifier) const { return modifiers.contains(modifier); }

  // Widths in registers; 0 where the instruction lacks the operand.
  constexpr uint8_t d_width() const {
    return width(Operand::D1, Operand::D2) + 4 * count(Operand::D4);
  }
  constexpr uint8_t a_width() const {
    return width(Operand::A1, Operand::A2) + width(Operand::Address1, Operand::Address2) +
           count(Operand::ConstantAddress);
  }
  constexpr uint8_t b_width() const {
    return count(Operand::B1) + width(Operand::B1Float, Operand::B2Float);
  }
  constexpr uint8_t c_width() const {
    return width(Operand::C1, Operand::C2) + 4 * count(Operand::C4);
  }

 private:
  constexpr uint8_t count(Operand operand) const { return has(operand) ? 1 : 0; }
  constexpr uint8_t width(Operand single, Operand pair) const {
    return count(single) + 2 * count(pair);
  }
};

inline constexpr auto kModifiers = std::array{
#define SMX_FLAG(name, bit, spelling, meaning) \
  ModifierInfo{#name, bit, 1, false, spelling, meaning},
#define SMX_CHOICE(name, lowest_bit, bits, meaning, ...) \
  ModifierInfo{#name, lowest_bit, bits, true, #__VA_ARGS__, meaning},
#include "arch/modifiers.def"
};

inline constexpr auto kClasses = std::array{
#define SMX_CLASS(name, unit, throttle, shared_period, pairing, meaning) \
  ClassInfo{#name, Unit::unit, throttle, shared_period, Pairing::pairing, meaning},
#include "arch/classes.def"
};

inline constexpr auto kSpecialRegisters = std::array{
#define SMX_SPECIAL(name, spelling, meaning) SpecialRegisterInfo{#name, spelling, meaning},
#include "arch/special_registers.def"
};

inline constexpr auto kOpcodes = [] {
  using enum Operand;
  using enum Modifier;
#define SMX_LIST(...) \
  { __VA_ARGS__ }
  return std::array{
#define SMX_INSTRUCTION(name, mnemonic, kind, ...) \
  SMX_ACCESS(name, mnemonic, kind, None, None, __VA_ARGS__)
#define SMX_ACCESS(name, mnemonic, kind, space, action, operands, modifiers, meaning) \
  OpcodeInfo{#name,          mnemonic,          InstructionClass::kind, Space::space, \
             Action::action, SMX_LIST operands, SMX_LIST modifiers,     meaning},
#include "arch/instructions.def"
  };
#undef SMX_LIST
}();

constexpr const OpcodeInfo& info(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)]; }
constexpr const ModifierInfo& info(Modifier modifier) {
  return kModifiers[static_cast<size_t>(modifier)];
}
constexpr const ClassInfo& info(InstructionClass kind) {
  return kClasses[static_cast<size_t>(kind)];
}
constexpr const SpecialRegisterInfo& info(SpecialRegister reg) {
  return kSpecialRegisters[static_cast<size_t>(reg)];
}

}  // namespace smx
