#include "sc_models/functional/interpreter.h"

#include <algorithm>
#include <bit>

#include "sc_models/stuck_warps.h"

namespace smx {
namespace {

// Lanes that poll this long with no change wait for another warp, so their warp ends its turn.
constexpr unsigned kFruitlessPolls = 4 * WarpPaths::kYieldPatience;

}  // namespace

Interpreter::Interpreter(const Grid& grid, const Program& program, MemoryAccess& memory)
    : grid_(grid),
      operations_(program.operations()),
      entry_pc_(grid.entry_pc()),
      code_size_(grid.image().code.size()),
      memory_(memory) {}

void Interpreter::run_turn(FunctionalBlock& block, uint64_t clock) {
  memory_.notice_frees();
  start_clock_ = clock - warp_instructions_;
  for (FunctionalWarp& warp : block.warps) warp.quantum = kQuantum;
  uint32_t spent = 0;
  while (const uint32_t ready = block.runnable() & ~spent) {
    for (const unsigned number : SetBits(ready)) {
      run_warp(block, block.warps[number]);
      if (block.warps[number].quantum == 0) spent |= bit(number);
    }
  }
  if (block.live() != 0 && block.runnable() == 0) throw deadlock(grid_, block.places());
}

void Interpreter::run_warp(FunctionalBlock& block, FunctionalWarp& warp) {
  using Kind = Operation::Kind;
  polls_ = 0;
  for (;;) {
    // A run of instructions that ends with a control instruction.
    const LaneMask active = warp.paths.active();
    const auto jumped_out = [&](uint32_t pc) {
      return grid_.wild_jump(block.placed.index, warp.number * kWarpSize + lowest_bit(active), pc);
    };
    if (warp.pc - entry_pc_ >= code_size_) throw jumped_out(warp.pc);
    const Operation* const first = operations_ + (warp.pc - entry_pc_);
    const Operation* operation = first;
    const int inactive = active == kAllLanes ? 0 : std::popcount(~active);
    LaneMask guarded = 0;
    for (;; ++operation) {
      const Instruction& in = operation->instruction;
      guarded = active & warp.state.read(in.guard);
      idle_lanes_ += guarded == active ? inactive : std::popcount(~guarded);
      if (operation->kind == Kind::Arithmetic) [[likely]] {
        if (guarded != 0) operation->execute(in, warp.state, guarded, operation->scalar);
      } else if (operation->kind == Kind::Memory) {
        if (guarded != 0)
          memory_.execute(*operation, warp.pc + (operation - first), block, warp, guarded);
      } else if (operation->kind == Kind::Special) {
        operation->execute(in, warp.state, guarded,
                           read_special(in, block, warp, operation - first));
      } else {
        break;
      }
    }

    const auto length = static_cast<uint32_t>(operation - first + 1);
    warp_instructions_ += length;
    if (operation->only_waits && first->only_waits) [[unlikely]]
      waiting_instructions_ += length;
    warp.quantum -= std::min(warp.quantum, length);
    warp.last_control_pc = warp.pc + length - 1;
    if (operation->kind == Kind::End) throw jumped_out(warp.last_control_pc);
    if (!run_control(*operation, block, warp, guarded) || warp.quantum == 0) return;
  }
}

// Returns whether the warp can go on.
bool Interpreter::run_control(const Operation& operation, FunctionalBlock& block,
                              FunctionalWarp& warp, LaneMask guarded) {
  const Instruction& in = operation.instruction;
  const uint32_t pc = warp.last_control_pc;
  if (in.opcode == Opcode::Trap && guarded != 0) {
    throw grid_.trap(block.placed.index, warp.number * kWarpSize + lowest_bit(guarded), pc);
  }
  if (in.opcode == Opcode::Yield || operation.only_waits) {
    polls_ = warp.paths.active() == polling_lanes_ ? polls_ + 1 : 0;
    polling_lanes_ = warp.paths.active();
    if (polls_ == kFruitlessPolls) warp.quantum = 0;
  }

  Lanes scalar;
  const bool b_is_scalar = in.form != Form::Register;
  if (b_is_scalar) scalar.fill(static_cast<uint32_t>(operation.scalar));
  const WarpPaths::Outcome outcome = warp.paths.execute(in, pc, guarded, warp.source(in.a),
                                                        b_is_scalar ? scalar : warp.source(in.b));
  warp.pc = outcome.pc;
  if (outcome.arrives) block.arrive(warp.number, warp.paths.arrival());
  if (warp.paths.live() == 0) {
    block.retire(warp.number);
  } else if (warp.paths.active() == 0) {
    block.strand(warp.number);
  }
  return has_bit(block.runnable(), warp.number);
}

// `instructions` have run since the count was last brought up to date.
uint32_t Interpreter::read_special(const Instruction& instruction, const FunctionalBlock& block,
                                   const FunctionalWarp& warp, uint64_t instructions) const {
  const uint64_t clock = start_clock_ + warp_instructions_ + instructions;
  switch (static_cast<SpecialRegister>(instruction.immediate)) {
    case SpecialRegister::BlockX:
      return block.id[0];
    case SpecialRegister::BlockY:
      return block.id[1];
    case SpecialRegister::BlockZ:
      return block.id[2];
    case SpecialRegister::Warp:
      return block.placed.warp_slots[warp.number];
    case SpecialRegister::Sm:
      return block.placed.sm;
    case SpecialRegister::ClockLow:
      return clock;
    case SpecialRegister::ClockHigh:
      return clock >> 32;
    default:
      return 0;  // The executor knows each lane's own numbers.
  }
}

}  // namespace smx
