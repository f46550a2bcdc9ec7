// A trial is one instruction and the warp that it runs on. It can run on an executor, or lane by
// lane on another model of the arithmetic, and the two must leave the same state.
#pragma once

#include <functional>
#include <string>

#include "arch/arithmetic/host_vectors.h"

namespace smx::test {

// One lane's operands, as the RTL's lane functions take them.
struct LaneInputs {
  Opcode opcode;
  Modifiers modifiers;
  uint8_t scale;
  uint64_t a, b, c;
  bool p, q;
  unsigned lane;
  LaneMask active, ballot;
};

struct LaneOutputs {
  uint64_t d = 0;  // For a shuffle, the source lane.
  bool pd = false;
};

using LaneModel = std::function<LaneOutputs(const LaneInputs&)>;

constexpr Unit unit_of(Opcode opcode) { return info(info(opcode).instruction_class).unit; }

struct Trial {
  Instruction instruction;
  std::array<Lanes, 8> registers{};
  Lanes thread_ids{};
  std::array<LaneMask, kPredicates> predicates = WarpState{}.predicates;
  LaneMask active = kAllLanes;
  uint64_t scalar = 0;

  // Reads A from R0, B from R2 and C from R4, and writes R6 and P0.
  explicit Trial(Opcode opcode, Modifiers modifiers = {});

  uint64_t read(uint8_t reg, unsigned width, unsigned lane) const;
  void write(uint8_t reg, unsigned width, unsigned lane, uint64_t value);
  void set_operands(unsigned lane, uint64_t a, uint64_t b = 0, uint64_t c = 0);
  LaneInputs inputs(unsigned lane) const;
  LaneOutputs outputs(unsigned lane) const;

  void run(HostVectors vectors = widest_host_vectors());
  void run(const LaneModel& model);
};

// Runs the trial on the model and on each kind of vector unit that the host has. Describes the
// first difference, or returns nothing.
std::string disagreement(const Trial& trial, const LaneModel& model);

}  // namespace smx::test
