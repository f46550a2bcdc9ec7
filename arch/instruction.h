// One machine instruction, as fields and as its 64-bit word.
//
//   bits   7:0     10:8   11      19:12  27:20  29:28  49:30  57:50  63:58
//          opcode  guard  negate  D      A      form   B      C      modifiers 0 to 5
//
// Pd lies in D's field, Q in A's, Px in modifier bits 3 to 5 and P in modifier bits 10 to 13.
// A constant is a 4-bit bank above a 16-bit byte offset. A long immediate lies in bits 61:30.
// A BRA's side length lies in D's and A's fields.
#pragma once

#include <cstdint>

#include "arch/isa.h"

namespace smx {

// What B's field holds. In ConstantC it holds operand C, and register B moves to C's field.
enum class Form : uint8_t { Register, Immediate, ConstantB, ConstantC };

struct Predicate {
  uint8_t index = kTruePredicate;
  bool negated = false;
  bool operator==(const Predicate&) const = default;
};

class Modifiers {
 public:
  constexpr Modifiers() = default;
  constexpr explicit Modifiers(uint16_t bits) : bits_(bits) {}
  constexpr uint16_t bits() const { return bits_; }

  // Modifiers share bits, so ask only for those that the instruction's row lists.
  constexpr unsigned value(Modifier modifier) const {
    return (bits_ >> info(modifier).lowest_bit) & mask(modifier);
  }
  constexpr bool has(Modifier flag) const { return value(flag) != 0; }
  template <typename Choice>
  constexpr Choice get() const {
    return static_cast<Choice>(value(modifier_of(Choice{})));
  }

  constexpr Modifiers& set(Modifier modifier, unsigned value = 1) {
    const unsigned shift = info(modifier).lowest_bit;
    bits_ = (bits_ & ~(mask(modifier) << shift)) | (value << shift);
    return *this;
  }
  template <typename Choice>
  constexpr Modifiers& choose(Choice choice) {
    return set(modifier_of(choice), static_cast<unsigned>(choice));
  }
  bool operator==(const Modifiers&) const = default;

 private:
  static constexpr unsigned mask(Modifier modifier) { return (1U << info(modifier).bits) - 1; }
  uint16_t bits_ = 0;
};

// The bits that a row's modifiers take up.
constexpr uint16_t modifier_mask(const OpcodeInfo& row) {
  Modifiers all;
  for (const Modifier modifier : row.modifiers) all.set(modifier, (1U << info(modifier).bits) - 1);
  return all.bits();
}

// Fields that the opcode lacks keep their defaults.
struct Instruction {
  Opcode opcode = Opcode::Nop;
  Predicate guard{};
  uint8_t d = kZeroRegister;
  uint8_t a = kZeroRegister;
  uint8_t b = kZeroRegister;
  uint8_t c = kZeroRegister;
  uint8_t pd = kTruePredicate;
  Predicate p{};
  Predicate q{};
  Form form = Form::Register;  // Stays Register unless the row has a B operand.
  uint8_t bank = 0;
  uint8_t scale = 0;
  Modifiers modifiers{};
  uint16_t side_length = 0;  // Of a BRA, set as its code is loaded: see branch_sides.h.
  // B's immediate (for a float its 32 bits, for a double its upper 32), an address or constant
  // offset, a branch distance, a long immediate, or a SpecialRegister.
  int32_t immediate = 0;

  bool operator==(const Instruction&) const = default;
};

constexpr bool fits_immediate(int64_t value) { return value >= -(1 << 19) && value < (1 << 19); }
constexpr bool fits_float_immediate(uint32_t upper_word) { return upper_word % (1U << 12) == 0; }

// Throws Error if a field does not fit, or a register or constant is misaligned.
uint64_t encode(const Instruction& instruction);

// An unknown opcode decodes as TRAP.
Instruction decode(uint64_t word);

// The bytes that each lane of a memory instruction touches.
unsigned access_bytes(const Instruction& instruction);

}  // namespace smx
