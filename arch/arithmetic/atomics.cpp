// The arithmetic of global atomics, which happens at the memory and not in an SM.
#include "arch/arithmetic/float_lanes.h"
#include "arch/error.h"
#include "arch/execute.h"

namespace smx {
namespace {

// To nearest even. FP32 always flushes.
template <typename Word>
Word add_floats(Word old_value, Word operand) {
  arithmetic::In<sizeof(Word) == 4 ? Opcode::Fadd : Opcode::Dadd> in{};
  in.a = old_value;
  in.b = operand;
  in.modifiers.set(Modifier::Flush);
  return compute(in);
}

template <typename Word>
Word combine(Atomic operation, Word old_value, Word operand) {
  using Signed = std::make_signed_t<Word>;
  switch (operation) {
    case Atomic::ADD:
      return old_value + operand;
    case Atomic::MIN:
      return std::min<Signed>(old_value, operand);
    case Atomic::MAX:
      return std::max<Signed>(old_value, operand);
    case Atomic::UMIN:
      return std::min(old_value, operand);
    case Atomic::UMAX:
      return std::max(old_value, operand);
    case Atomic::INC:
      return old_value >= operand ? 0 : old_value + 1;
    case Atomic::DEC:
      return old_value == 0 || old_value > operand ? operand : old_value - 1;
    case Atomic::AND:
      return old_value & operand;
    case Atomic::OR:
      return old_value | operand;
    case Atomic::XOR:
      return old_value ^ operand;
    case Atomic::EXCH:
      return operand;
    case Atomic::FADD:
      return add_floats(old_value, operand);
  }
  throw Error("there is no atomic operation {}", static_cast<unsigned>(operation));
}

}  // namespace

uint64_t atomic_result(Atomic operation, unsigned bytes, uint64_t old_value, uint64_t operand) {
  return bytes == 8 ? combine<uint64_t>(operation, old_value, operand)
                    : combine<uint32_t>(operation, old_value, operand);
}

}  // namespace smx
