// Writes the blocks out as machine code, with their branches and JOINs.
#include <algorithm>
#include <map>
#include <utility>

#include "arch/error.h"
#include "toolchain/backend/backend.h"

namespace smx::ptx {
namespace {

// Where a meeting's operands go, above the allocated registers. The result replaces the value.
enum Mailbox : uint8_t { kValue, kLane, kClamp, kMask, kReturn };
constexpr ValueId kMeetingPredicate = kFirstPredicate + kTruePredicate - 1;

class Emitter {
 public:
  Emitter(const Graph& graph, uint32_t registers)
      : blocks_(graph.blocks),
        mailbox_(registers),
        starts_(blocks_.size()),
        waits_(blocks_.size()) {}

  void run(KernelImage& image) {
    add_meeting_points();
    for (BlockId id = 0; id < blocks_.size();) {
      BlockId next = id + 1;
      while (next < blocks_.size() && !is_written(next)) ++next;
      add_block(id, next);
      id = next;
    }
    if (!fits_immediate(static_cast<int64_t>(code_.size()))) {
      throw Error("its {} instructions are more than a branch can span", code_.size());
    }
    for (const auto& [pc, target] : jumps_) aim(pc, starts_[target]);
    for (const Instruction& instruction : code_) image.code.push_back(encode(instruction));
    image.lines = std::move(lines_);
    image.traps = std::move(traps_);
  }

 private:
  // A branch to a lone EXIT or TRAP is written as that instruction.
  bool is_written(BlockId id) const {
    return !blocks_[id].predecessors.empty() && !blocks_[id].only_stops();
  }

  size_t add(Operation operation) {
    if (operation.opcode == Opcode::Trap) {
      line_ = operation.line;
      traps_[code_.size()] = static_cast<TrapReason>(std::exchange(operation.immediate, 0));
    }
    code_.push_back(to_instruction(operation));
    lines_.push_back(line_);
    return code_.size() - 1;
  }

  void aim(size_t pc, size_t target) { code_[pc].immediate = static_cast<int32_t>(target - pc); }

  Word mailbox(Mailbox slot) const { return value_word(mailbox_ + slot); }

  void add_predicate_copy(ValueId to, Word from) {
    Operation copy = make_operation(Opcode::Psetp);
    copy.out[kPd] = to;
    copy.in[kQ] = from;
    add(copy);
  }

  // One routine for each kind of shuffle or vote that lanes may reach from different branches. They
  // come first, so that lanes inside them never fall behind others.
  void add_meeting_points() {
    size_t skip = 0;
    for (const Block& block : blocks_) {
      for (const Operation& site : block.code) {
        if (!site.meets || meeting_points_.contains({site.opcode, site.modifiers.bits()})) continue;
        line_ = site.line;
        if (code_.empty()) skip = add(make_operation(Opcode::Bra));
        meeting_points_[{site.opcode, site.modifiers.bits()}] =
            add(make_operation(Opcode::WarpSync, {}, mailbox(kMask)));
        Operation shared = make_operation(site.opcode, site.modifiers, mailbox(kValue),
                                          mailbox(kLane), mailbox(kClamp));
        shared.out[0] = mailbox(kValue).bits;
        shared.out[kPd] = kMeetingPredicate;
        if (site.opcode == Opcode::Vote) shared.in[kP] = value_word(kMeetingPredicate);
        add(shared);
        add(make_operation(Opcode::Brx, {}, mailbox(kReturn)));
        aim(skip, code_.size());
      }
    }
  }

  void add_meeting(const Operation& site) {
    for (const auto& [slot, to] : {std::pair{kA, kValue}, {kB, kLane}, {kC, kClamp}, {kQ, kMask}}) {
      if (site.in[slot].present()) add(make_copy(mailbox(to).bits, site.in[slot], {}));
    }
    if (site.in[kP].present()) add_predicate_copy(kMeetingPredicate, site.in[kP]);
    Operation link = make_operation(Opcode::Lepc);
    link.out[0] = mailbox(kReturn).bits;
    link.immediate = 2;
    add(link);
    aim(add(make_operation(Opcode::Bra)), meeting_points_[{site.opcode, site.modifiers.bits()}]);
    if (site.out[0] != kNone) add(make_copy(site.out[0], mailbox(kValue), {}));
    if (site.out[kPd] != kNone) add_predicate_copy(site.out[kPd], value_word(kMeetingPredicate));
    after_control_ = site.out[0] == kNone && site.out[kPd] == kNone;
  }

  void add_jump(const Block& from, BlockId target, Word guard) {
    const bool stops = blocks_[target].only_stops();
    Operation jump = stops ? blocks_[target].code[0] : make_operation(Opcode::Bra);
    jump.in[kGuard] = guard;
    line_ = from.line;
    const size_t pc = add(jump);
    after_control_ = true;
    if (stops) return;
    jumps_.emplace_back(pc, target);
    if (from.scatters) waits_[target] = true;
  }

  void add_branch(BlockId id, BlockId next) {
    const Block& block = blocks_[id];
    if (block.successors.empty()) return;
    BlockId last = block.successors.back();
    if (block.successors.size() == 2) {
      // The guarded jump is the one that repeats a loop, or else the one that cannot fall through.
      const auto rank = [&](BlockId to) {
        return blocks_[to].only_stops() ? 1 : to <= id ? 0 : to == next ? 3 : 2;
      };
      const unsigned guarded = rank(block.successors[0]) <= rank(last) ? 0 : 1;
      add_jump(block, block.successors[guarded], block.condition.inverted_if(guarded == 1));
      last = block.successors[1 - guarded];
    }
    if (last != next) add_jump(block, last, {});
  }

  void add_block(BlockId id, BlockId next) {
    if (waits_[id] && !after_control_) {
      add(make_operation(Opcode::Join));
      after_control_ = true;
    }
    starts_[id] = code_.size();
    for (const Operation& operation : blocks_[id].code) {
      if (operation.opcode == Opcode::Nop) continue;
      line_ = operation.line;
      after_control_ = operation.unit() == Unit::Control;
      operation.meets ? add_meeting(operation) : static_cast<void>(add(operation));
    }
    add_branch(id, next);
  }

  const std::vector<Block>& blocks_;
  uint32_t mailbox_;
  std::vector<Instruction> code_;
  std::vector<SourceLine> lines_;
  std::map<uint32_t, TrapReason> traps_;
  SourceLine line_;
  bool after_control_ = false;
  std::vector<size_t> starts_;
  std::vector<bool> waits_;  // Lanes may be waiting at the block when others fall into it.
  std::vector<std::pair<size_t, BlockId>> jumps_;
  std::map<std::pair<Opcode, uint16_t>, size_t> meeting_points_;
};

}  // namespace

bool has_meetings(const Graph& graph) {
  return std::any_of(graph.blocks.begin(), graph.blocks.end(), [](const Block& block) {
    return std::any_of(block.code.begin(), block.code.end(),
                       [](const Operation& operation) { return operation.meets; });
  });
}

void emit_code(const Graph& graph, uint32_t registers, KernelImage& image) {
  Emitter(graph, registers).run(image);
}

}  // namespace smx::ptx
