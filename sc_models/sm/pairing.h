// The dual-dispatch rules: may an instruction issue together with the one before it?
#pragma once

#include <cstdint>

#include "sc_models/sm/decoder.h"
#include "sc_models/sm/unit.h"

namespace smx::sm {

// Which of a pair, if either, goes to the ALU that two schedulers share.
enum class Pair : uint8_t { No, Yes, FirstShared, SecondShared };

// The two schedulers that share an ALU take turns at it: `seat` is 0 for one and 1 for the other.
struct SharedAluTurn {
  bool exists;
  unsigned seat;
  uint64_t cycle;

  bool takes(const Decoded& instruction) const {
    const unsigned period = instruction.shared_period;  // A power of two.
    return exists && period != 0 && (cycle & (period - 1)) == seat;
  }
};

inline bool classes_pair(const Decoded& first, const Decoded& second) {
  if (first.unit == Unit::Control) return false;
  if (first.pairing == Pairing::Alone || second.pairing == Pairing::Alone) return false;
  if (first.pairing == second.pairing && first.pairing != Pairing::Free) return false;
  return first.unit != second.unit || first.unit == Unit::Alu;
}

// A scheduler reads 16 bytes of constants a cycle.
inline bool constants_pair(const Decoded& first, const Decoded& second) {
  return first.constant_bytes == 0 || second.constant_bytes == 0 ||
         (first.instruction.bank == second.instruction.bank &&
          first.instruction.immediate / 16 == second.instruction.immediate / 16);
}

// The collector must have read every source by the time of dispatch.
inline bool banks_pair(const Decoded& first, const Decoded& second) {
  for (unsigned bank = 0; bank < kRegisterBanks; ++bank) {
    if (first.bank_sources[bank] + second.bank_sources[bank] >= int{kDispatchDelay}) return false;
  }
  return true;
}

inline Pair pair(const Decoded& first, const Decoded& second, const SharedAluTurn& turn) {
  if (!classes_pair(first, second) || second.needs.overlaps(first.writes) ||
      !constants_pair(first, second) || !banks_pair(first, second)) {
    return Pair::No;
  }
  if (first.unit != Unit::Alu || second.unit != Unit::Alu) return Pair::Yes;
  if (turn.takes(second)) return Pair::SecondShared;
  return turn.takes(first) ? Pair::FirstShared : Pair::No;
}

}  // namespace smx::sm
