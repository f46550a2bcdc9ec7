#include "sc_models/functional/program.h"

#include <cstring>
#include <utility>

#include "sc_models/loader.h"
#include "sc_models/polling_loops.h"

namespace smx {
namespace {

Operation translate(const Instruction& in, uint32_t pc) {
  const OpcodeInfo& row = info(in.opcode);
  Operation out{.instruction = in, .space = row.space, .action = row.action};
  out.scalar = in.opcode == Opcode::Lepc ? (pc + in.immediate) & kPcMask : immediate_scalar(in);
  const Unit unit = info(row.instruction_class).unit;
  if (unit == Unit::Control) {
    out.kind = Operation::Kind::Control;
  } else if (unit == Unit::Memory) {
    out.kind = Operation::Kind::Memory;
    out.element = element_of(in);
    out.may_poll = reads_afresh(in);
  } else {
    out.kind = in.opcode == Opcode::S2r ? Operation::Kind::Special : Operation::Kind::Arithmetic;
    out.execute = executor_for(in);
  }
  return out;
}

}  // namespace

Program::Program(const LoadedKernel& kernel) {
  operations_.reserve(kernel.instructions.size() + 1);
  for (const Instruction& in : kernel.instructions) {
    if (constant_operand_bytes(in) != 0) constant_readers_.push_back(operations_.size());
    operations_.push_back(translate(in, kernel.pc + operations_.size()));
    operations_.back().only_waits = kernel.only_waits[operations_.size() - 1];
  }
  operations_.emplace_back();
}

void Program::bind(const Grid& grid, uint64_t grid_id, const DeviceMemory& memory) {
  if (std::exchange(bound_grid_, grid_id) == grid_id) return;
  for (const uint32_t index : constant_readers_) {
    Operation& operation = operations_[index];
    const Instruction& in = operation.instruction;
    operation.scalar = 0;
    std::memcpy(&operation.scalar, memory.at(grid.bank_base[in.bank] + in.immediate),
                constant_operand_bytes(in));
  }
}

}  // namespace smx
