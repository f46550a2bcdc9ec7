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
    state_.free_at = cycle + (may_conflict(first, second) ? read_cycles(first, second) : 1);
    state_.path = path;
    state_.run += second != nullptr ? 2 : 1;
    state_.previous = second != nullptr ? second : &first;
    if (state_.previous->unit == Unit::Control) end_run();
  }

 private:
  static constexpr unsigned kReuseRun = 7;

  static bool may_conflict(const Decoded& first, const Decoded* second) {
    auto counts = std::bit_cast<uint32_t>(first.bank_sources);
    if (second != nullptr) counts += std::bit_cast<uint32_t>(second->bank_sources);
    return (counts & 0xfefe'fefe) != 0;  // Some bank's count is above 1.
  }

  bool reuses(unsigned slot, uint8_t reg) const {
    if (state_.run == 0 || state_.previous->sources[slot] != reg) return false;
    return !has_bit(state_.previous->writes.registers[reg / 64], reg % 64);
  }

  unsigned read_cycles(const Decoded& first, const Decoded* second) const {
    std::array<uint64_t, 4> read{};
    std::array<unsigned, kRegisterBanks> reads{};
    for (const Decoded* instruction : {&first, second}) {
      if (instruction == nullptr) break;
      for (unsigned slot = 0; slot < kOperandSlots; ++slot) {
        const uint8_t reg = instruction->sources[slot];
        if (reg == kZeroRegister || has_bit(read[reg / 64], reg % 64) || reuses(slot, reg))
          continue;
        read[reg / 64] |= uint64_t{1} << (reg % 64);
        ++reads[register_bank(reg)];
      }
    }
    return std::max({1U, reads[0], reads[1], reads[2], reads[3]});
  }

  struct State {
    uint64_t free_at = 0;
    Path path;
    unsigned run = 0;  // Instructions since all operands were last read from the banks.
    const Decoded* previous = nullptr;
  } state_;
};

}  // namespace smx::sm
