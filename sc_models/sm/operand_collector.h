// The operand collector's timing: how long an issue keeps the register banks.
//
// Each bank reads one register a cycle, for every slot that names it. A slot that names the same
// register as in the path's previous instruction reuses that value and reads no bank, for a run of
// up to seven instructions that a control instruction also ends. The scheduler issues again in the
// cycle of the last read.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "sc_models/sm/decoder.h"
#include "sc_models/sm/unit.h"

namespace smx::sm {

class OperandCollector : public sc_module {
 public:
  explicit OperandCollector(const sc_module_name& name) : sc_module(name) {}

  void reset() { state_ = {}; }
  bool busy(uint64_t cycle) const { return cycle < state_.free_at; }
  void end_run() { state_.run = kReuseRun; }

  // `second` is null for a single issue.
  void collect(uint64_t cycle, Path path, const Decoded& first, const Decoded* second) {
    if (path != state_.path || state_.run >= kReuseRun) state_.run = 0;
    state_.reusable = state_.run != 0 ? last() : nullptr;
    state_.first = &first;
    state_.second = second;
    state_.free_at = cycle + (may_conflict() ? read_cycles() : 1);
    state_.path = path;
    state_.run += second != nullptr ? 2 : 1;
    if (last()->unit == Unit::Control) end_run();
  }

  // For waveforms: the warp of the latest issue, and what each bank reads for it in this cycle.
  unsigned warp() const { return state_.path.warp; }
  std::array<uint8_t, kRegisterBanks> reads(uint64_t cycle) const {
    std::array<uint8_t, kRegisterBanks> registers{};
    registers.fill(kZeroRegister);
    if (state_.first == nullptr || cycle > state_.free_at) return registers;
    const uint64_t issue = state_.free_at - read_cycles();
    plan_reads([&](uint8_t reg, unsigned cycles_later) {
      if (issue + cycles_later == cycle) registers[register_bank(reg)] = reg;
    });
    return registers;
  }

 private:
  static constexpr unsigned kReuseRun = 7;

  const Decoded* last() const { return state_.second != nullptr ? state_.second : state_.first; }

  bool may_conflict() const {
    auto counts = std::bit_cast<uint32_t>(state_.first->bank_sources);
    if (state_.second != nullptr) counts += std::bit_cast<uint32_t>(state_.second->bank_sources);
    return (counts & 0xfefe'fefe) != 0;  // Some bank's count is above 1.
  }

  bool reuses(unsigned slot, uint8_t reg) const {
    if (state_.reusable == nullptr || state_.reusable->sources[slot] != reg) return false;
    return !has_bit(state_.reusable->writes.registers[reg / 64], reg % 64);
  }

  // Visits each register that the latest issue reads from a bank, with the cycles until it does.
  template <typename Visit>
  void plan_reads(Visit visit) const {
    std::array<uint64_t, 4> read{};
    std::array<unsigned, kRegisterBanks> reads{};
    for (const Decoded* instruction : {state_.first, state_.second}) {
      if (instruction == nullptr) break;
      for (unsigned slot = 0; slot < kOperandSlots; ++slot) {
        const uint8_t reg = instruction->sources[slot];
        if (reg == kZeroRegister || has_bit(read[reg / 64], reg % 64) || reuses(slot, reg))
          continue;
        read[reg / 64] |= uint64_t{1} << (reg % 64);
        visit(reg, ++reads[register_bank(reg)]);
      }
    }
  }

  unsigned read_cycles() const {
    unsigned cycles = 1;
    plan_reads([&](uint8_t, unsigned cycles_later) { cycles = std::max(cycles, cycles_later); });
    return cycles;
  }

  struct State {
    uint64_t free_at = 0;
    Path path;
    unsigned run = 0;  // Instructions since all operands were last read from the banks.
    // The latest issue, and the instruction whose operands it may reuse.
    const Decoded* first = nullptr;
    const Decoded* second = nullptr;
    const Decoded* reusable = nullptr;
  } state_;
};

}  // namespace smx::sm
