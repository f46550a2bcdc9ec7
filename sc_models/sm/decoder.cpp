#include "sc_models/sm/decoder.h"

namespace smx::sm {
namespace {

uint16_t flag_of(uint8_t predicate) { return predicate == kTruePredicate ? 0 : 1U << predicate; }

Port port_of(const ClassInfo& kind) {
  switch (kind.unit) {
    case Unit::Alu:
      return kind.throttle != 0 ? Port::Throttled : Port::Alu;
    case Unit::Fp64:
      return Port::Fp64;
    case Unit::Sfu:
      return Port::Sfu;
    case Unit::Shuffle:
      return Port::Shuffle;
    case Unit::Memory:
      return Port::Memory;
    case Unit::Control:
      break;
  }
  return Port::Control;
}

void find_sources(const OpcodeInfo& row, Decoded& out) {
  const Instruction& in = out.instruction;
  out.sources.fill(kZeroRegister);
  const auto place = [&](unsigned slot, uint8_t first, unsigned index) {
    if (first == kZeroRegister) return;
    const uint8_t reg = first + index;
    out.sources[slot] = reg;
    ++out.bank_sources[register_bank(reg)];
    out.needs.add(reg);
  };
  for (unsigned i = 0; i < row.a_width(); ++i) place(i, in.a, i);
  for (unsigned i = 0; i < row.b_width(); ++i) place(2 + i, in.b, i);
  for (unsigned i = 0; i < row.c_width(); ++i) place(kSlotsOfC[i], in.c, i);

  out.needs.flags |=
      kFenceFlag | flag_of(in.guard.index) | flag_of(in.p.index) | flag_of(in.q.index);
  if (row.has(Modifier::CarryIn) && in.modifiers.has(Modifier::CarryIn)) {
    out.needs.flags |= flag_of(kCarry);
  }
  if (in.form == Form::ConstantB) out.constant_bytes = 4 * row.b_width();
  if (in.form == Form::ConstantC) out.constant_bytes = 4 * row.c_width();
}

void find_results(const OpcodeInfo& row, Decoded& out) {
  const Instruction& in = out.instruction;
  out.d_width = in.d == kZeroRegister ? 0 : row.d_width();
  for (unsigned i = 0; i < out.d_width; ++i) out.writes.add(in.d + i);
  const bool carries = row.has(Modifier::CarryOut) && in.modifiers.has(Modifier::CarryOut);
  out.predicate_out = carries ? kCarry : in.pd;
  out.writes.flags = row.action == Action::Fence ? kFenceFlag : flag_of(out.predicate_out);
}

Decoded analyse(uint64_t word) {
  Decoded out;
  out.word = word;
  out.instruction = decode(word);
  const OpcodeInfo& row = info(out.instruction.opcode);
  const ClassInfo& kind = info(row.instruction_class);
  out.unit = kind.unit;
  out.port = port_of(kind);
  out.pairing = kind.pairing;
  out.throttle = kind.throttle;
  out.shared_period = kind.shared_period;
  out.space = row.space;
  out.action = row.action;
  out.polls = out.instruction.opcode == Opcode::Yield || row.action == Action::LoadLock;
  out.far_load =
      row.action == Action::Load && (row.space == Space::Global || row.space == Space::Local);
  out.immediate = immediate_scalar(out.instruction);
  if (out.port != Port::Control) out.kinds[static_cast<unsigned>(out.port)] = ~0U;
  if (row.space == Space::Global && row.action == Action::Store) out.kinds[kGlobalStores] = ~0U;
  if (out.far_load) out.kinds[kFarLoads] = ~0U;
  find_results(row, out);
  out.needs = out.writes;
  find_sources(row, out);
  if (kind.unit == Unit::Memory) {
    out.element = element_of(out.instruction);
  } else if (kind.unit != Unit::Control) {
    out.execute = executor_for(out.instruction);
  }
  return out;
}

}  // namespace

const Decoded* Decoder::decode(uint64_t word) {
  auto found = known_.find(word);
  if (found == known_.end()) found = known_.emplace(word, analyse(word)).first;
  return &found->second;
}

}  // namespace smx::sm
