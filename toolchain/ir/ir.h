// The intermediate form: machine opcodes on virtual values, in a graph of blocks.
//
// Every value is one 32-bit word or one predicate. A 64-bit or vector operand is several values
// side by side, so no pass but the register allocator needs to know about pairs and quads. Any
// source may be an immediate or a constant until `legalize` has run.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "arch/instruction.h"
#include "arch/kernel.h"

namespace smx::ptx {

// The flags, by their short names.
using Modifier::AbsA, Modifier::AbsB, Modifier::NegateA, Modifier::NegateB, Modifier::NegateC;
using Modifier::CarryIn, Modifier::CarryOut, Modifier::Chain, Modifier::High, Modifier::Unsigned;
using Modifier::Flush, Modifier::Saturate, Modifier::Right, Modifier::Wrap;
using Modifier::InvertA, Modifier::InvertB;

using ValueId = uint32_t;
using BlockId = uint32_t;
constexpr uint32_t kNone = UINT32_MAX;
constexpr uint32_t kSignBit = 0x8000'0000;

// Some work grows with values times blocks. These bound it, far above what programs need.
constexpr size_t kMaxLiveBlocks = 64'000'000;  // The blocks in which a value is alive, summed.
constexpr size_t kMaxPhiInputs = 16'000'000;

enum class Storage : uint8_t { Register, Predicate, Carry };

// Once registers are allocated, a value's number is its register, or this plus its predicate.
constexpr ValueId kFirstPredicate = 256;

// One word of an operand.
struct Word {
  enum class Kind : uint8_t { Absent, Value, Immediate, Constant };
  Kind kind = Kind::Absent;
  bool inverted = false;  // Of a predicate value.
  uint8_t bank = 0;
  uint32_t bits = 0;  // The value's number, the immediate, or the constant's offset.

  constexpr bool present() const { return kind != Kind::Absent; }
  constexpr bool is_value() const { return kind == Kind::Value; }
  constexpr bool is_immediate() const { return kind == Kind::Immediate; }
  constexpr bool is_constant() const { return kind == Kind::Constant; }
  constexpr bool is(uint32_t number) const { return is_immediate() && bits == number; }
  constexpr uint64_t key() const {
    return uint64_t{bits} << 32 | bank << 16 | (inverted ? 256 : 0) | static_cast<uint8_t>(kind);
  }
  bool operator==(const Word&) const = default;

  // The opposite of a predicate.
  constexpr Word operator!() const {
    Word opposite = *this;
    if (is_immediate()) opposite.bits ^= 1;
    if (is_value()) opposite.inverted = !inverted;
    return opposite;
  }
  constexpr Word inverted_if(bool condition) const { return condition ? !*this : *this; }
};

constexpr Word value_word(ValueId value) { return {Word::Kind::Value, false, 0, value}; }
constexpr Word imm(uint32_t bits) { return {Word::Kind::Immediate, false, 0, bits}; }
constexpr Word constant_word(uint8_t bank, uint32_t offset) {
  return {Word::Kind::Constant, false, bank, offset};
}
constexpr Word kTrue = imm(1), kFalse = imm(0);

// A number of one or two words.
struct Number {
  Word low;
  Word high;

  constexpr Number() = default;
  constexpr Number(Word low_word, Word high_word = {}) : low(low_word), high(high_word) {}
  constexpr bool is_wide() const { return high.present(); }
  constexpr bool is_immediate() const {
    return low.is_immediate() && (!is_wide() || high.is_immediate());
  }
  constexpr uint64_t bits() const { return uint64_t{high.bits} << 32 | low.bits; }
  constexpr bool is(uint64_t number) const { return is_immediate() && bits() == number; }
  constexpr Word& top() { return is_wide() ? high : low; }  // The word with the sign.
  bool operator==(const Number&) const = default;
};

constexpr Number imm64(uint64_t bits) { return {imm(bits), imm(bits >> 32)}; }
constexpr Number sized_imm(bool wide, uint64_t bits) { return wide ? imm64(bits) : imm(bits); }

// Where each operand starts in Operation::in. A carry comes in through kQ.
constexpr unsigned kA = 0, kB = 2, kC = 4, kP = 8, kQ = 9, kGuard = 10;
// Operation::out holds D from 0, and then the predicate or carry that is written.
constexpr unsigned kPd = 4;

struct Operation {
  Opcode opcode = Opcode::Nop;
  Modifiers modifiers;
  bool wide : 1 = false;          // An IADD or IMAD on 64 bits, which later passes take apart.
  bool fusable : 1 = false;       // PTX lets this multiply or add become part of an FMA.
  bool ordered : 1 = false;       // It keeps its place among all memory accesses.
  bool polls : 1 = false;         // It may see what another thread is writing.
  bool tests_window : 1 = false;  // It compares a generic address with a window.
  bool aligned : 1 = false;       // A barrier that whole warps reach together.
  bool meets : 1 = false;         // Lanes in other branches may take part; their mask is in kQ.
  uint8_t bank = 0;
  int32_t immediate = 0;  // An address offset, a scale, a special register or a TrapReason.
  SourceLine line;
  std::array<ValueId, kPd + 1> out{kNone, kNone, kNone, kNone, kNone};
  std::array<Word, kGuard + 1> in{};  // Where a guard fails, the results are undefined.

  const OpcodeInfo& row() const { return info(opcode); }
  Unit unit() const { return info(row().instruction_class).unit; }
  bool has(Modifier flag) const { return row().has(flag) && modifiers.has(flag); }

  // Of A, B or C, or of the first two words of a quad.
  Number operand(unsigned slot) const { return {in[slot], in[slot + 1]}; }
  void set_operand(unsigned slot, Number number) {
    in[slot] = number.low;
    in[slot + 1] = number.high;
  }
  unsigned width(unsigned slot) const {
    return slot == kA ? row().a_width() : slot == kB ? row().b_width() : row().c_width();
  }
  Number result() const {
    return {value_word(out[0]), out[1] == kNone ? Word{} : value_word(out[1])};
  }

  bool uses_carry() const { return has(CarryIn) || has(CarryOut); }
  bool crosses_lanes() const { return opcode == Opcode::Vote || opcode == Opcode::Shfl; }
  bool has_side_effect() const {
    return ordered || unit() == Unit::Control ||
           (unit() == Unit::Memory && row().action != Action::Load);
  }
  // Its results depend on its operands alone.
  bool is_pure() const {
    return !has_side_effect() && !crosses_lanes() && !uses_carry() && !in[kGuard].present() &&
           (unit() != Unit::Memory || row().space == Space::Constant);
  }
};

struct Phi {
  struct Input {
    BlockId from;
    Word word;  // Absent where the value is undefined.
  };
  ValueId out = kNone;
  std::vector<Input> inputs;
};

struct Block {
  std::vector<Phi> phis;
  std::vector<Operation> code;
  // None after an EXIT or TRAP. With two, `condition` chooses the first.
  std::vector<BlockId> successors;
  Word condition;
  SourceLine line;            // Of the branch.
  bool retries_lock = false;  // It branches to itself until it has a shared-memory lock.
  bool calls = false;         // It jumps to a subroutine.
  bool scatters = true;       // Other lanes of the warp may be elsewhere once it has branched.

  // What `arrange` works out.
  std::vector<BlockId> predecessors;
  BlockId dominator = 0;
  uint32_t tree_begin = 0, tree_end = 0;  // Its subtree, in a preorder of the dominator tree.
  BlockId loop = kNone;                   // The header of its innermost loop.
  uint32_t loop_depth = 0;

  bool dominates(const Block& other) const {
    return tree_begin <= other.tree_begin && other.tree_begin < tree_end;
  }
  // It is a lone EXIT or TRAP.
  bool only_stops() const { return code.size() == 1 && successors.empty(); }
};

struct Graph {
  std::vector<Block> blocks;  // The first is the entry, and nothing branches to it.
  std::vector<Storage> values;
  uint32_t local_bytes = 0;

  ValueId new_value(Storage storage = Storage::Register) {
    values.push_back(storage);
    return values.size() - 1;
  }
};

// Calls `visit` on each word that a block reads, apart from its phis' inputs.
template <typename AnyBlock, typename Visit>
void for_each_source(AnyBlock& block, Visit visit) {
  for (auto& operation : block.code) {
    for (auto& word : operation.in) visit(word);
  }
  visit(block.condition);
}

// Modifiers from any mix of flags, choices and other Modifiers.
constexpr Modifiers as_modifiers(Modifiers modifiers) { return modifiers; }
constexpr Modifiers as_modifiers(Modifier flag) { return Modifiers().set(flag); }
constexpr Modifiers as_modifiers(auto choice) { return Modifiers().choose(choice); }
constexpr Modifiers with(auto... items) { return Modifiers((as_modifiers(items).bits() | ...)); }
constexpr Modifiers only_if(bool wanted, Modifier flag) { return Modifiers().set(flag, wanted); }

// An operation with no results yet. The sources fill those of A, B and C that the opcode has.
Operation make_operation(Opcode opcode, Modifiers modifiers = {}, Number first = {},
                         Number second = {}, Number third = {});

// A MOV, which here also copies predicates. From an absent word it leaves `to` undefined.
Operation make_copy(ValueId to, Word from, SourceLine line);

// Exchanges A and B, if the operation can be made to mean the same.
void commute(Operation& operation);

// The opcode that moves the most words of a space, up to `words`.
Opcode widest_access(Space space, Action action, unsigned words);

// The machine instruction for a legal operation on allocated registers.
Instruction to_instruction(const Operation& operation);

}  // namespace smx::ptx
