#include "cpp_tb/units/harness/instructions.h"

namespace smx::tb {
namespace {

uint8_t any_register(unsigned width, unsigned registers) {
  if (width == 0 || one_in(12)) return kZeroRegister;
  return below(one_in(12) ? 252 : registers) / width * width;
}

Predicate any_predicate() { return {static_cast<uint8_t>(below(8)), one_in(2)}; }

void choose_scalar(Instruction& in, const OpcodeInfo& row) {
  using enum Operand;
  const int32_t twenty_bits = static_cast<int32_t>(any_bits()) >> 12;
  if (row.b_width() != 0 && one_in(2)) in.form = Form(1 + below(row.c_width() != 0 ? 3 : 2));
  if (in.form == Form::Immediate || in.form == Form::ConstantB) in.b = kZeroRegister;
  if (in.form == Form::ConstantC) in.c = kZeroRegister;

  if (in.form == Form::ConstantB || in.form == Form::ConstantC || row.has(ConstantAddress)) {
    const unsigned bytes = row.b_width() == 2 || row.c_width() == 2 || row.d_width() == 2 ? 8 : 4;
    in.bank = one_in(2) ? 0 : below(3);
    in.immediate = below(one_in(4) ? 65536 : 32) / bytes * bytes;
  } else if (in.form == Form::Immediate) {
    in.immediate = row.has(B1) ? twenty_bits : twenty_bits * 4096;
  } else if (row.has(Address1) || row.has(Address2) || row.has(Target)) {
    in.immediate = twenty_bits;
  } else if (row.has(Long)) {
    in.immediate = static_cast<int32_t>(any_bits());
  } else if (row.has(Special)) {
    in.immediate = below(kSpecialRegisters.size());
  }
}

void use_registers(Decoded& out, unsigned slot, unsigned first, unsigned width) {
  for (unsigned word = 0; word < width; ++word) {
    const unsigned at = word < 2 ? slot + word : kSlotB + word - 2;
    out.slots_used = out.slots_used | bit(at);
    out.usage.sources[at] = first == kZeroRegister ? first : first + word;
  }
}

PredicateUse use_predicate(Decoded& out, Predicate predicate) {
  out.usage.flags = out.usage.flags | bit(predicate.index);
  PredicateUse use;
  use.negated = predicate.negated;
  use.index = predicate.index;
  return use;
}

}  // namespace

Opcode any_opcode() { return static_cast<Opcode>(below(kOpcodes.size())); }

Opcode any_opcode(Unit unit) {
  Opcode opcode = any_opcode();
  while (info(info(opcode).instruction_class).unit != unit) opcode = any_opcode();
  return opcode;
}

Instruction any_instruction(Opcode opcode, unsigned registers) {
  const OpcodeInfo& row = info(opcode);
  Instruction in{.opcode = opcode,
                 .guard = one_in(3) ? any_predicate() : Predicate{},
                 .d = any_register(row.d_width(), registers),
                 .a = any_register(row.a_width(), registers),
                 .b = any_register(row.b_width(), registers),
                 .c = any_register(row.c_width(), registers)};
  if (row.has(Operand::Pd) || row.has(Operand::Px)) in.pd = below(8);
  if (row.has(Operand::P)) in.p = any_predicate();
  if (row.has(Operand::Q)) in.q = any_predicate();
  if (row.has(Operand::Scale)) in.scale = below(32);
  for (const Modifier modifier : row.modifiers) {
    const std::string_view names = info(modifier).spelling;
    const auto commas = static_cast<unsigned>(std::count(names.begin(), names.end(), ','));
    in.modifiers.set(modifier, below(info(modifier).is_choice ? commas + 1 : 2));
  }
  choose_scalar(in, row);
  return in;
}

Decoded decoded(const Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  const ClassInfo& kind = info(row.instruction_class);
  const auto has = [&](Modifier flag) { return row.has(flag) && in.modifiers.has(flag); };
  Decoded out;
  out.word = encode(in);
  out.opcode = in.opcode;
  out.mods = in.modifiers.bits() | in.scale << 6;
  out.pairing = kind.pairing;
  out.shared_period = kind.shared_period;
  out.space = row.space;
  out.action = row.action;
  out.polls = in.opcode == Opcode::Yield || row.action == Action::LoadLock;
  if (kind.unit == Unit::Memory && row.action != Action::Fence) out.bytes = access_bytes(in);
  out.usage.unit = kind.unit;
  out.usage.throttle = kind.throttle;
  out.usage.global_store = row.space == Space::Global && row.action == Action::Store;
  out.usage.far_load =
      (row.space == Space::Global || row.space == Space::Local) && row.action == Action::Load;

  use_registers(out, kSlotA, in.a, row.a_width());
  use_registers(out, kSlotB, in.b, row.b_width());
  use_registers(out, kSlotC, in.c, row.c_width());
  if (in.form != Form::Register)
    out.slots_scalar = 3 << (in.form == Form::ConstantC ? kSlotC : kSlotB);
  if (in.opcode == Opcode::Mov32i || in.opcode == Opcode::Lepc || in.opcode == Opcode::S2r) {
    out.slots_used = out.slots_scalar = bit(kSlotB);
  }
  out.uses_constant = in.form == Form::ConstantB || in.form == Form::ConstantC;
  out.double_b = row.b_width() == 2;
  out.bank = in.bank;
  out.immediate = in.immediate;

  Destination& destination = out.usage.destination;
  destination.number = in.d;
  destination.width = in.d == kZeroRegister ? 0 : row.d_width();
  destination.predicate = has(Modifier::CarryOut) ? kCarry : in.pd;
  destination.fence = row.action == Action::Fence;
  out.usage.flags = bit(kTruePredicate) | bit(destination.predicate);
  out.guard = use_predicate(out, in.guard);
  out.p = use_predicate(out, has(Modifier::CarryIn) ? Predicate{kCarry} : in.p);
  out.q = use_predicate(out, in.q);
  return out;
}

Decoded decoded(Opcode opcode, uint8_t d, uint8_t a, uint8_t b, uint8_t c) {
  return decoded({.opcode = opcode, .d = d, .a = a, .b = b, .c = c});
}

bool depends_on(const Usage& later, const Destination& earlier) {
  if (earlier.fence) return true;
  if (earlier.predicate != kTruePredicate && has_bit(later.flags, earlier.predicate)) return true;
  for (unsigned written = earlier.number; written < earlier.number + earlier.width; ++written) {
    for (const Field& source : later.sources) {
      if (source == written) return true;
    }
    const Destination& d = later.destination;
    if (written >= d.number && written < d.number + d.width) return true;
  }
  return false;
}

unsigned fullest_bank(const Usage& first, const Usage& second) {
  std::array<unsigned, kRegisterBanks> sources{};
  for (const Usage* usage : {&first, &second}) {
    for (const Field& source : usage->sources) {
      if (source != kZeroRegister) ++sources[register_bank(source)];
    }
  }
  return *std::max_element(sources.begin(), sources.end());
}

}  // namespace smx::tb
