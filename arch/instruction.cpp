#include "arch/instruction.h"

#include "arch/error.h"
#include "arch/kernel.h"

namespace smx {
namespace {

struct Field {
  unsigned lowest_bit;
  unsigned bits;

  constexpr uint32_t from(uint64_t word) const { return (word >> lowest_bit) & mask(); }
  constexpr int32_t signed_from(uint64_t word) const {
    return static_cast<int32_t>(from(word) << (32 - bits)) >> (32 - bits);
  }
  constexpr uint64_t with(uint32_t value) const { return (value & mask()) << lowest_bit; }
  constexpr uint64_t mask() const { return (uint64_t{1} << bits) - 1; }
};

constexpr Field kOpcode{0, 8}, kGuard{8, 4}, kD{12, 8}, kA{20, 8}, kForm{28, 2}, kB{30, 20};
constexpr Field kC{50, 8}, kLowModifiers{58, 6};
constexpr Field kPd{12, 3}, kQ{20, 4}, kP{54, 4}, kPx{61, 3}, kScale{50, 5};
constexpr Field kBRegister{30, 8}, kOffset{30, 16}, kBank{46, 4}, kLong{30, 32};
constexpr Field kSideLength{12, 16};
constexpr unsigned kFloatShift = 12;

Predicate to_predicate(uint32_t field) { return {static_cast<uint8_t>(field % 8), field >= 8}; }

uint32_t from_predicate(Predicate predicate) {
  if (predicate.index > kTruePredicate) throw Error("there is no predicate P{}", predicate.index);
  return predicate.index + (predicate.negated ? 8 : 0);
}

uint32_t aligned(uint8_t reg, unsigned width) {
  if (reg != kZeroRegister && (reg % width != 0 || reg + width > kZeroRegister)) {
    throw Error("R{} cannot start a group of {} registers: use a multiple of {} up to R{}", reg,
                width, width, kZeroRegister - 2 * width + 1);
  }
  return reg;
}

uint64_t encode_signed(int32_t value) {
  if (!fits_immediate(value)) throw Error("{} does not fit a signed 20-bit immediate", value);
  return kB.with(value);
}

uint64_t encode_constant(const Instruction& in, unsigned alignment) {
  if (in.bank >= kConstantBanks) throw Error("there is no constant bank {}", in.bank);
  if (static_cast<uint32_t>(in.immediate) > kOffset.mask() || in.immediate % alignment != 0) {
    throw Error("constant offset {} is not a multiple of {} below 65536", in.immediate, alignment);
  }
  return kBank.with(in.bank) | kOffset.with(in.immediate);
}

uint64_t encode_b(const Instruction& in, const OpcodeInfo& row) {
  switch (in.form) {
    case Form::Register:
      return kBRegister.with(aligned(in.b, row.b_width()));
    case Form::ConstantB:
      return encode_constant(in, 4 * row.b_width());
    case Form::ConstantC:
      if (row.c_width() == 0) throw Error("{} has no third source", row.mnemonic);
      return encode_constant(in, 4 * row.c_width()) | kC.with(aligned(in.b, row.b_width()));
    case Form::Immediate:
      break;
  }
  if (row.has(Operand::B1)) return encode_signed(in.immediate);
  const auto upper_word = static_cast<uint32_t>(in.immediate);
  if (!fits_float_immediate(upper_word)) {
    throw Error("the float {:#010x} does not fit a 20-bit immediate", upper_word);
  }
  return kB.with(upper_word >> kFloatShift);
}

uint64_t encode_operand(const Instruction& in, const OpcodeInfo& row, Operand operand) {
  using enum Operand;
  switch (operand) {
    case D1:
    case D2:
    case D4:
      return kD.with(aligned(in.d, row.d_width()));
    case A1:
    case A2:
      return kA.with(aligned(in.a, row.a_width()));
    case B1:
    case B1Float:
    case B2Float:
      return kForm.with(static_cast<uint32_t>(in.form)) | encode_b(in, row);
    case C1:
    case C2:
    case C4:
      return in.form == Form::ConstantC ? 0 : kC.with(aligned(in.c, row.c_width()));
    case Pd:
      return kPd.with(from_predicate({in.pd}));
    case Px:
      return kPx.with(from_predicate({in.pd}));
    case P:
      return kP.with(from_predicate(in.p));
    case Q:
      return kQ.with(from_predicate(in.q));
    case Address1:
    case Address2:
      return kA.with(aligned(in.a, row.a_width())) | encode_signed(in.immediate);
    case ConstantAddress:
      return kA.with(in.a) | encode_constant(in, 1);
    case Target:
    case Special:
      return encode_signed(in.immediate);
    case Long:
      return kLong.with(in.immediate);
    case Scale:
      if (in.scale > kScale.mask()) throw Error("scale {} is above 31", in.scale);
      return kScale.with(in.scale);
  }
  return 0;
}

void decode_constant(uint64_t word, Instruction& out) {
  out.bank = kBank.from(word);
  out.immediate = static_cast<int32_t>(kOffset.from(word));
}

void decode_b(uint64_t word, const OpcodeInfo& row, Instruction& out) {
  out.form = static_cast<Form>(kForm.from(word));
  if (out.form == Form::Register) {
    out.b = kBRegister.from(word);
  } else if (out.form == Form::Immediate) {
    out.immediate = kB.signed_from(word) << (row.has(Operand::B1) ? 0 : kFloatShift);
  } else {
    decode_constant(word, out);
    if (out.form == Form::ConstantC) out.b = kC.from(word);
  }
}

}  // namespace

uint64_t encode(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction.opcode);
  const uint16_t modifiers = instruction.modifiers.bits();
  if ((modifiers & ~modifier_mask(row)) != 0) throw Error("{} lacks that modifier", row.mnemonic);
  if (instruction.form != Form::Register && row.b_width() == 0) {
    throw Error("{} takes no immediate or constant there", row.mnemonic);
  }
  uint64_t word = kOpcode.with(static_cast<uint32_t>(instruction.opcode)) |
                  kGuard.with(from_predicate(instruction.guard)) | kLowModifiers.with(modifiers) |
                  kC.with(modifiers >> kLowModifiers.bits);
  for (const Operand operand : row.operands) word |= encode_operand(instruction, row, operand);
  if (instruction.opcode == Opcode::Bra) word |= kSideLength.with(instruction.side_length);
  return word;
}

Instruction decode(uint64_t word) {
  using enum Operand;
  Instruction out;
  const uint32_t number = kOpcode.from(word);
  out.opcode = number < kOpcodes.size() ? static_cast<Opcode>(number) : Opcode::Trap;
  const OpcodeInfo& row = info(out.opcode);
  out.guard = to_predicate(kGuard.from(word));
  out.modifiers = Modifiers((kLowModifiers.from(word) | kC.from(word) << kLowModifiers.bits) &
                            modifier_mask(row));
  if (row.d_width() != 0) out.d = kD.from(word);
  if (row.a_width() != 0) out.a = kA.from(word);
  if (row.b_width() != 0) decode_b(word, row, out);
  if (row.c_width() != 0 && out.form != Form::ConstantC) out.c = kC.from(word);
  if (row.has(Pd)) out.pd = kPd.from(word);
  if (row.has(Px)) out.pd = kPx.from(word);
  if (row.has(P)) out.p = to_predicate(kP.from(word));
  if (row.has(Q)) out.q = to_predicate(kQ.from(word));
  if (row.has(Scale)) out.scale = kScale.from(word);
  if (row.has(Long)) out.immediate = kLong.signed_from(word);
  if (row.has(ConstantAddress)) decode_constant(word, out);
  if (out.opcode == Opcode::Bra) out.side_length = kSideLength.from(word);
  if (row.has(Address1) || row.has(Address2) || row.has(Target) || row.has(Special)) {
    out.immediate = kB.signed_from(word);
  }
  return out;
}

unsigned access_bytes(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction.opcode);
  if (row.has(Modifier::Subword)) {
    const auto size = instruction.modifiers.get<Subword>();
    if (size == Subword::U8 || size == Subword::S8) return 1;
    if (size == Subword::U16 || size == Subword::S16) return 2;
  }
  return 4 * (row.d_width() != 0 ? row.d_width() : row.c_width());
}

}  // namespace smx
