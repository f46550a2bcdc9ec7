// A kernel's code as the functional model runs it: decoded once, with shared operands resolved.
#pragma once

#include <cstdint>
#include <vector>

#include "arch/execute.h"
#include "sc_models/grid.h"
#include "sc_models/lane_transfer.h"

namespace smx {

struct Operation {
  // Special is an S2R, whose scalar depends on the warp. End follows the last instruction.
  enum class Kind : uint8_t { Arithmetic, Special, Memory, Control, End };

  Instruction instruction;
  Kind kind = Kind::End;
  Space space = Space::None;
  Action action = Action::None;
  Element element{};  // That a lane accesses.
  bool may_poll = false;
  bool only_waits = false;
  Executor execute = nullptr;
  uint64_t scalar = 0;
};

class Program {
 public:
  explicit Program(const LoadedKernel& kernel);

  // Reads the constant operands, which cannot change while a grid runs.
  void bind(const Grid& grid, uint64_t grid_id, const DeviceMemory& memory);

  const Operation* operations() const { return operations_.data(); }

 private:
  std::vector<Operation> operations_;
  std::vector<uint32_t> constant_readers_;
  uint64_t bound_grid_ = 0;
};

}  // namespace smx
