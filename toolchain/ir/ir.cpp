#include "toolchain/ir/ir.h"

#include <algorithm>
#include <utility>

namespace smx::ptx {
namespace {

uint8_t register_of(Word word) { return word.is_value() ? word.bits : kZeroRegister; }

Predicate predicate_of(Word word) {
  if (word.is_value()) return {static_cast<uint8_t>(word.bits - kFirstPredicate), word.inverted};
  return {kTruePredicate, word.is(0)};
}

void set_constant(Instruction& instruction, Form form, Word word) {
  instruction.form = form;
  instruction.bank = word.bank;
  instruction.immediate = static_cast<int32_t>(word.bits);
}

}  // namespace

Operation make_operation(Opcode opcode, Modifiers modifiers, Number first, Number second,
                         Number third) {
  Operation operation;
  operation.opcode = opcode;
  operation.modifiers = modifiers;
  const std::array sources{first, second, third};
  unsigned used = 0;
  for (const unsigned slot : {kA, kB, kC}) {
    if (operation.width(slot) != 0) operation.set_operand(slot, sources[used++]);
  }
  return operation;
}

Operation make_copy(ValueId to, Word from, SourceLine line) {
  Operation copy = make_operation(Opcode::Mov, {}, from);
  copy.out[0] = to;
  copy.line = line;
  return copy;
}

void commute(Operation& operation) {
  using enum Opcode;
  const OpcodeInfo& row = operation.row();
  Modifiers& modifiers = operation.modifiers;
  switch (operation.opcode) {
    case Sel:
      operation.in[kP] = !operation.in[kP];
      break;
    case Isetp:
    case Fsetp:
    case Dsetp: {  // In each eight relations, LT and LE are 2 and 3, and GT and GE are 4 and 5.
      const Modifier field =
          operation.opcode == Isetp ? Modifier::IntCompare : Modifier::FloatCompare;
      const unsigned relation = modifiers.value(field);
      if (relation % 8 >= 2 && relation % 8 <= 5) modifiers.set(field, relation ^ 6);
      break;
    }
    default:
      static constexpr std::array kSymmetric{Iadd, Imin, Imax, Lop,  Imad, ImadWide, Fadd, Fmul,
                                             Ffma, Fmin, Fmax, Dadd, Dmul, Dfma,     Dmin, Dmax};
      if (std::find(kSymmetric.begin(), kSymmetric.end(), operation.opcode) == kSymmetric.end()) {
        return;
      }
  }
  for (const auto& [on_a, on_b] : {std::pair{NegateA, NegateB}, {InvertA, InvertB}, {AbsA, AbsB}}) {
    if (!row.has(on_b)) continue;
    const bool had_a = modifiers.has(on_a);
    modifiers.set(on_a, modifiers.value(on_b)).set(on_b, had_a);
  }
  std::swap_ranges(&operation.in[kA], &operation.in[kB], &operation.in[kB]);
}

Opcode widest_access(Space space, Action action, unsigned words) {
  Opcode widest = Opcode::Trap;
  for (size_t i = 0; i < kOpcodes.size(); ++i) {  // Wider forms come later in the table.
    const OpcodeInfo& row = kOpcodes[i];
    if (row.space == space && row.action == action && row.d_width() <= words &&
        row.c_width() <= words) {
      widest = static_cast<Opcode>(i);
    }
  }
  return widest;
}

Instruction to_instruction(const Operation& operation) {
  const OpcodeInfo& row = operation.row();
  Instruction instruction{.opcode = operation.opcode,
                          .guard = predicate_of(operation.in[kGuard]),
                          .a = register_of(operation.in[kA]),
                          .b = register_of(operation.in[kB]),
                          .c = register_of(operation.in[kC]),
                          .p = predicate_of(operation.in[kP]),
                          .bank = operation.bank,
                          .modifiers = operation.modifiers};
  if (operation.out[0] != kNone) instruction.d = operation.out[0];
  if (operation.out[kPd] != kNone && !operation.uses_carry()) {
    instruction.pd = operation.out[kPd] - kFirstPredicate;
  }
  if (row.has(Operand::Q)) instruction.q = predicate_of(operation.in[kQ]);
  if (row.has(Operand::Scale)) {
    instruction.scale = operation.immediate;
  } else {
    instruction.immediate = operation.immediate;
  }

  Number b = operation.operand(kB);
  if (b.low.is_constant()) {
    set_constant(instruction, Form::ConstantB, b.low);
  } else if (operation.in[kC].is_constant()) {
    set_constant(instruction, Form::ConstantC, operation.in[kC]);
  } else if (b.is_immediate() && !b.is(0)) {
    instruction.immediate = static_cast<int32_t>(b.top().bits);
    if (operation.opcode == Opcode::Mov && !fits_immediate(instruction.immediate)) {
      instruction.opcode = Opcode::Mov32i;
    } else {
      instruction.form = Form::Immediate;
    }
  }
  return instruction;
}

}  // namespace smx::ptx
