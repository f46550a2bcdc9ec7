// Lane arithmetic for a whole warp, shared by the functional model and the SystemC SM.
#pragma once

#include <array>
#include <cfenv>
#include <cstdint>

#include "arch/instruction.h"
#include "arch/lanes.h"

namespace smx {

// threadIdx as the SM holds it.
constexpr uint32_t pack_thread_id(uint32_t x, uint32_t y, uint32_t z) {
  return x | y << 10 | z << 20;
}

struct WarpState {
  Lanes* registers = nullptr;         // R0 onward. RZ has no storage.
  const Lanes* thread_ids = nullptr;  // Packed.
  std::array<LaneMask, kPredicates> predicates{0, 0, 0, 0, 0, 0, 0, kAllLanes, 0};

  LaneMask read(Predicate predicate) const {
    return predicate.negated ? ~predicates[predicate.index] : predicates[predicate.index];
  }
};

// Runs one instruction of the ALU, FP64, SFU or shuffle unit on the `active` lanes, whose guard has
// already been applied. `scalar` is the value that all lanes share: the immediate (see below), the
// constant operand, LEPC's PC, or a special register other than the thread and lane numbers.
using Executor = void (*)(const Instruction&, WarpState&, LaneMask active, uint64_t scalar);

// Chooses the code for an instruction once, so that running it decodes nothing. Memory and control
// instructions have none, and get null.
Executor executor_for(const Instruction& instruction);

// The scalar of an instruction with an immediate B or a long immediate.
constexpr uint64_t immediate_scalar(const Instruction& instruction) {
  const uint64_t word = static_cast<uint32_t>(instruction.immediate);
  return info(instruction.opcode).has(Operand::B2Float) ? word << 32 : word;
}

// What a global atomic leaves in memory; `bytes` is 4 or 8.
uint64_t atomic_result(Atomic operation, unsigned bytes, uint64_t old_value, uint64_t operand);

// Executors need the host's default rounding and subnormal handling, whatever the user's program
// has set. Hold one of these on the thread while a model runs.
class DefaultFloatMode {
 public:
  DefaultFloatMode();
  ~DefaultFloatMode();
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  std::fenv_t saved_{};
};

}  // namespace smx
