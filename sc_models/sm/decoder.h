// The decoder: all that the pipeline needs to know about an instruction word, worked out once.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "arch/execute.h"
#include "arch/instruction.h"
#include "sc_models/lane_transfer.h"

namespace smx::sm {

// An instruction's sources travel in six slots: A, B and C, each a low and a high register.
// A four-register C borrows B's slots for its upper half.
constexpr unsigned kOperandSlots = 6;
constexpr std::array<unsigned, 4> kSlotsOfC{4, 5, 2, 3};

// The scoreboard has a flag for each predicate and the carry. PT's flag marks a fence in flight.
constexpr uint16_t kFenceFlag = 1U << kTruePredicate;

// What must be free for an instruction to issue. A throttled instruction needs the ALU as well.
enum class Port : uint8_t { Alu, Throttled, Fp64, Sfu, Shuffle, Memory, Control };
constexpr unsigned kPorts = 7;

// A word for each kind of instruction that the issue stage tells apart: those for each port but
// Control, and then these two.
using Kinds = std::array<uint32_t, 8>;
constexpr unsigned kGlobalStores = 6;
constexpr unsigned kFarLoads = 7;

struct RegisterSet {
  uint32_t flags = 0;
  bool wide = false;  // It may have a register above R63. Few do, and that saves time.
  std::array<uint64_t, 4> registers{};

  void add(uint8_t reg) {
    registers[reg / 64] |= uint64_t{1} << (reg % 64);
    wide |= reg >= 64;
  }
  void add(const RegisterSet& other) {
    flags |= other.flags;
    wide |= other.wide;
    other.for_words([&](unsigned i) { registers[i] |= other.registers[i]; });
  }
  void remove(const RegisterSet& other) {
    flags &= ~other.flags;
    other.for_words([&](unsigned i) { registers[i] &= ~other.registers[i]; });
  }
  bool overlaps(const RegisterSet& other) const {
    uint64_t common = flags & other.flags;
    other.for_words([&](unsigned i) { common |= registers[i] & other.registers[i]; });
    return common != 0;
  }
  bool empty() const { return !overlaps(*this); }

  template <typename Visit>
  void for_words(const Visit& visit) const {
    visit(0);
    if (!wide) [[likely]]
      return;
    visit(1);
    visit(2);
    visit(3);
  }
};

struct Decoded {
  RegisterSet needs;  // Read or written.
  RegisterSet writes;
  Kinds kinds{};  // All ones for each that it is.
  uint64_t word = 0;
  Instruction instruction;
  Unit unit = Unit::Control;
  Port port = Port::Control;
  Pairing pairing = Pairing::Free;
  uint8_t throttle = 0;
  uint8_t shared_period = 0;
  Space space = Space::None;
  Action action = Action::None;
  bool polls = false;                            // The warp may be waiting for another.
  bool far_load = false;                         // From global or local memory.
  uint8_t d_width = 0;                           // 0 for RZ.
  uint8_t predicate_out = kTruePredicate;        // Pd or the carry.
  Element element;                               // That each lane accesses.
  uint8_t constant_bytes = 0;                    // Of a constant operand.
  std::array<uint8_t, kOperandSlots> sources{};  // RZ where a slot reads no register.
  std::array<uint8_t, kRegisterBanks> bank_sources{};
  uint64_t immediate = 0;
  Executor execute = nullptr;
};

class Decoder {
 public:
  // The result lives as long as the decoder.
  const Decoded* decode(uint64_t word);

 private:
  std::unordered_map<uint64_t, Decoded> known_;
};

}  // namespace smx::sm
