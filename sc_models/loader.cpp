#include "sc_models/loader.h"

#include <utility>

#include "arch/branch_sides.h"
#include "arch/instruction.h"
#include "sc_models/polling_loops.h"

namespace smx {
namespace {

void check_instruction(const KernelImage& image, uint32_t index, const Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  for (const auto& [reg, width] :
       {std::pair{in.d, row.d_width()}, std::pair{in.a, row.a_width()},
        std::pair{in.b, row.b_width()}, std::pair{in.c, row.c_width()}}) {
    const unsigned end = reg + width;
    if (reg != kZeroRegister && end > image.registers) {
      throw Error("{}: kernel '{}' has {} registers, but names R{}", describe_line(image, index),
                  image.name, image.registers, end - 1);
    }
  }
  if (in.bank >= kConstantBanks) {
    throw Error("{}: kernel '{}' names constant bank {}, but the last is {}",
                describe_line(image, index), image.name, in.bank, kConstantBanks - 1);
  }
}

}  // namespace

unsigned constant_operand_bytes(const Instruction& instruction) {
  if (instruction.form == Form::ConstantB) return 4 * info(instruction.opcode).b_width();
  if (instruction.form == Form::ConstantC) return 4 * info(instruction.opcode).c_width();
  return 0;
}

LoadedKernel load_kernel(KernelImage image, uint64_t user_constants, const Settings& settings,
                         DeviceMemory& memory) {
  if (image.literals.size() > kConstantBankBytes) {
    throw Error("kernel '{}' has {} bytes of literals, and the limit is {}", image.name,
                image.literals.size(), kConstantBankBytes);
  }
  LoadedKernel kernel;
  kernel.pc = memory.add_code(settings.dual_path ? with_branch_sides(image.code) : image.code);
  kernel.literals = memory.add_literals(image.literals);
  kernel.user_constants = user_constants;
  kernel.instructions.reserve(image.code.size());
  for (uint32_t index = 0; index < image.code.size(); ++index) {
    const Instruction& in = kernel.instructions.emplace_back(decode(image.code[index]));
    check_instruction(image, index, in);
    if (const unsigned bytes = constant_operand_bytes(in); bytes != 0) {
      LoadedKernel::Reach& reach = kernel.constant_reach[in.bank];
      if (in.immediate + bytes > reach.bytes) reach = {in.immediate + bytes, kernel.pc + index};
    }
  }
  kernel.only_waits = find_waiting_loops(kernel.instructions);
  kernel.polls = has_polling_loop(kernel.instructions);
  kernel.image = std::move(image);
  return kernel;
}

std::string describe_line(const KernelImage& image, uint32_t index) {
  if (index >= image.lines.size() || image.lines[index].line == 0) {
    return fmt::format("instruction {}", static_cast<int32_t>(index));
  }
  const SourceLine& line = image.lines[index];
  std::string origin = fmt::format("{}:{}", image.origin, line.line);
  if (line.cuda_line == 0 || line.cuda_file >= image.cuda_files.size()) return origin;
  return fmt::format("{}:{} ({})", image.cuda_files[line.cuda_file], line.cuda_line, origin);
}

}  // namespace smx
