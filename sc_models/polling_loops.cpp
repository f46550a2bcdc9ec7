#include "sc_models/polling_loops.h"

#include <algorithm>
#include <bitset>
#include <optional>
#include <span>

namespace smx {
namespace {

constexpr size_t kLongestWaitingLoop = 64;

using Registers = std::bitset<kZeroRegister + 4>;

Registers named(uint8_t first, unsigned width) {
  return first == kZeroRegister ? Registers() : Registers((1U << width) - 1) << first;
}

// Where the loop starts, if the instruction at `end` branches back.
std::optional<size_t> loop_start(const std::vector<Instruction>& code, size_t end) {
  const int64_t target = static_cast<int64_t>(end) + code[end].immediate;
  if (code[end].opcode != Opcode::Bra || code[end].immediate > 0 || target < 0) return std::nullopt;
  return target;
}

// Whether running it again with the same operands changes nothing.
bool is_repeatable(const Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  if (info(row.instruction_class).unit == Unit::Control) {
    return in.opcode == Opcode::Bra || in.opcode == Opcode::Yield || in.opcode == Opcode::Join;
  }
  if (row.action == Action::Atomic) {
    const auto operation = in.modifiers.get<Atomic>();
    return operation == Atomic::EXCH || operation == Atomic::OR || operation == Atomic::AND ||
           (operation == Atomic::ADD && in.c == kZeroRegister);
  }
  return in.opcode != Opcode::S2r && row.action != Action::Store &&
         row.action != Action::LoadLock && row.action != Action::StoreUnlock;
}

bool only_waits(std::span<const Instruction> loop) {
  Registers inherited;  // Read before this pass has surely written them.
  Registers surely_written;
  Registers written;
  bool reads_memory = false;
  bool may_be_skipped = false;
  for (size_t i = 0; i < loop.size(); ++i) {
    const Instruction& in = loop[i];
    const OpcodeInfo& row = info(in.opcode);
    if (!is_repeatable(in)) return false;
    inherited |=
        (named(in.a, row.a_width()) | named(in.b, row.b_width()) | named(in.c, row.c_width())) &
        ~surely_written;
    const Registers results = named(in.d, row.d_width());
    written |= results;
    if (in.guard == Predicate{} && !may_be_skipped) surely_written |= results;
    reads_memory |= row.space != Space::None;
    may_be_skipped |= in.opcode == Opcode::Bra && i + in.immediate < loop.size();
  }
  return reads_memory && (inherited & written).none();
}

}  // namespace

bool reads_afresh(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction.opcode);
  if (row.space != Space::Global) return false;
  if (row.action == Action::Load) return instruction.modifiers.get<Cache>() == Cache::CG;
  return (row.action == Action::Atomic || row.action == Action::CompareSwap) &&
         instruction.d != kZeroRegister;
}

bool has_polling_loop(const std::vector<Instruction>& code) {
  std::optional<size_t> last_read;
  for (size_t end = 0; end < code.size(); ++end) {
    if (reads_afresh(code[end])) last_read = end;
    const auto start = loop_start(code, end);
    if (last_read && ((start && *start <= *last_read) || code[end].opcode == Opcode::Brx))
      return true;
  }
  return false;
}

std::vector<bool> find_waiting_loops(const std::vector<Instruction>& code) {
  std::vector<bool> waits(code.size());
  for (size_t end = 0; end < code.size(); ++end) {
    const auto start = loop_start(code, end);
    if (start && end - *start < kLongestWaitingLoop &&
        only_waits(std::span(code).subspan(*start, end + 1 - *start))) {
      std::fill_n(waits.begin() + *start, end + 1 - *start, true);
    }
  }
  return waits;
}

}  // namespace smx
