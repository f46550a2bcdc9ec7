#include "sc_models/chip/resident_grid.h"

#include <utility>

namespace smx {
namespace {

bool has_bank_conflict(const Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  std::array<unsigned, kRegisterBanks> named{};
  named.fill(kZeroRegister);
  for (const auto& [first, width] : {std::pair{in.a, row.a_width()}, std::pair{in.b, row.b_width()},
                                     std::pair{in.c, row.c_width()}}) {
    if (first == kZeroRegister) continue;
    for (unsigned reg = first; reg < first + width; ++reg) {
      const unsigned earlier = std::exchange(named[register_bank(reg)], reg);
      if (earlier != kZeroRegister && earlier != reg) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<IssueNotes> note_issues(const LoadedKernel& kernel) {
  std::vector<IssueNotes> notes(kernel.instructions.size() + 1, {0, kNeedsLook, kNeedsLook});
  for (size_t index = kernel.instructions.size(); index-- > 0;) {
    const Instruction& in = kernel.instructions[index];
    const bool needs_look = in.opcode == Opcode::Trap || kernel.only_waits[index];
    const uint8_t own = (needs_look ? kNeedsLook : 0) + (has_bank_conflict(in) ? 1 : 0);
    const uint8_t next = notes[index + 1][1];
    notes[index] = {0, own, static_cast<uint8_t>((own + next) | ((own | next) & kNeedsLook))};
  }
  return notes;
}

}  // namespace smx
