#include "arch/branch_sides.h"

#include <algorithm>
#include <limits>

#include "arch/instruction.h"

namespace smx {
namespace {

class SideFinder {
 public:
  explicit SideFinder(const std::vector<uint64_t>& words)
      : first_source_(words.size(), kNoSource), sources_(words.size()) {
    for (const uint64_t word : words) code_.push_back(decode(word));
    for (int pc = size() - 1; pc >= 0; --pc) {
      const int target = pc + code_[pc].immediate;
      if (!info(code_[pc].opcode).has(Operand::Target) || target <= pc || target >= size())
        continue;
      first_source_[target] = pc;
      ++sources_[target];
    }
  }

  int size() const { return static_cast<int>(code_.size()); }

  // 0 if the instruction is not the branch of an if-else.
  int side_length(int branch) const {
    const Instruction& in = code_[branch];
    if (in.opcode != Opcode::Bra || in.immediate <= 1 || in.immediate > kLimit) return 0;
    const int target = branch + in.immediate;
    if (target >= size() || sources_[target] != 1 || falls_through(target - 1)) return 0;
    // Lanes that come back to the branch may take it later, and then meet the others at its target.
    for (int pc = branch + 1; pc < target; ++pc) {
      if (may_go_before(pc, branch + 1)) return 0;
    }

    // A path stops only at a control instruction, so the side ends with one.
    int end = target;
    for (int pc = target; pc < std::min(size(), target + kLimit); ++pc) {
      if ((pc != target && first_source_[pc] < target) || may_go_before(pc, target)) break;
      if (info(info(code_[pc].opcode).instruction_class).unit == Unit::Control) end = pc + 1;
    }
    return end - target;
  }

 private:
  static constexpr int kLimit = kMaxSideLength;
  static constexpr int kNoSource = std::numeric_limits<int>::max();

  bool falls_through(int pc) const {
    const Opcode opcode = code_[pc].opcode;
    const bool leaves = opcode == Opcode::Bra || opcode == Opcode::Exit || opcode == Opcode::Trap;
    return !leaves || code_[pc].guard != Predicate{};
  }

  bool may_go_before(int pc, int limit) const {
    const Instruction& in = code_[pc];
    return in.opcode == Opcode::Brx || (in.opcode == Opcode::Bra && pc + in.immediate < limit);
  }

  std::vector<Instruction> code_;
  // Of the earlier instructions that name each one as their target: the first, and how many.
  std::vector<int> first_source_;
  std::vector<int> sources_;
};

}  // namespace

std::vector<uint64_t> with_branch_sides(std::vector<uint64_t> code) {
  const SideFinder finder(code);
  for (int pc = 0; pc < finder.size(); ++pc) {
    const int length = finder.side_length(pc);
    if (length == 0) continue;
    Instruction branch = decode(code[pc]);
    branch.side_length = length;
    code[pc] = encode(branch);
  }
  return code;
}

}  // namespace smx
