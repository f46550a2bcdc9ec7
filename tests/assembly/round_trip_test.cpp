// Disassembly assembles to the same words, for every row of the instruction table.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "toolchain/assembly/assembler.h"
#include "toolchain/assembly/disassembler.h"
#include "toolchain/assembly/spelling.h"

namespace smx {
namespace {

constexpr int kInstructionsOfEachRow = 300;

// Random bits, with every field then brought into its legal range.
Instruction random_instruction(size_t opcode, int pc, std::mt19937_64& random) {
  const uint64_t bits = random();
  const uint64_t sparse = random() % 2 == 0 ? bits | random() : bits & random();
  Instruction in = decode((random() % 2 == 0 ? sparse : random()) << 8 | opcode);
  const OpcodeInfo& row = info(in.opcode);
  if (in.form == Form::ConstantC && row.c_width() == 0) {
    in.form = Form::ConstantB;
    in.b = kZeroRegister;
  }
  const auto align = [](uint8_t& reg, unsigned width) {
    if (reg == kZeroRegister) return;
    reg -= reg % width;
    if (reg + width > kZeroRegister) reg = kZeroRegister;
  };
  align(in.d, row.d_width());
  align(in.a, row.a_width());
  align(in.b, row.b_width());
  align(in.c, row.c_width());
  for (const Modifier modifier : row.modifiers) {
    if (info(modifier).is_choice) in.modifiers.set(modifier, random() % spellings(modifier).size());
  }
  if (in.opcode == Opcode::Iadd && in.modifiers.has(Modifier::NegateA))
    in.modifiers.set(Modifier::NegateB, 0);
  in.side_length = 0;  // Only the loader sets it, and it has no text.
  in.bank %= kConstantBanks;
  if (in.form == Form::ConstantB) in.immediate -= in.immediate % (4 * row.b_width());
  if (in.form == Form::ConstantC) in.immediate -= in.immediate % (4 * row.c_width());
  if (row.has(Operand::Target))
    in.immediate = static_cast<int>(random() % kInstructionsOfEachRow) - pc;
  if (row.has(Operand::Special)) in.immediate = random() % kSpecialRegisters.size();
  return in;
}

TEST(RoundTrip, EveryRowOfTheTable) {
  std::mt19937_64 random(1);
  for (size_t opcode = 0; opcode < kOpcodes.size(); ++opcode) {
    KernelImage kernel;
    kernel.name = "random";
    kernel.registers = kZeroRegister;
    for (int pc = 0; pc < kInstructionsOfEachRow; ++pc)
      kernel.code.push_back(encode(random_instruction(opcode, pc, random)));
    kernel.code.push_back(encode({.opcode = Opcode::Exit}));

    const KernelImage again = assemble(disassemble(kernel), "listing").kernel;
    ASSERT_EQ(again.code.size(), kernel.code.size());
    for (uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
      ASSERT_EQ(again.code[pc], kernel.code[pc])
          << disassemble(decode(kernel.code[pc]), pc) << " became "
          << disassemble(decode(again.code[pc]), pc);
    }
  }
}

TEST(RoundTrip, KeepsResourcesAndLiterals) {
  const KernelImage kernel = assemble(R"(
    .kernel k
    .registers 40
    .shared 96
    .local 16
    .literals u32 = range(1, 1, 7)
    DADD R0, R2, 0.1
    EXIT)",
                                      "k.s")
                                 .kernel;
  const KernelImage again = assemble(disassemble(kernel), "listing").kernel;
  EXPECT_EQ(again.name, "k");
  EXPECT_EQ(again.registers, 40);
  EXPECT_EQ(again.shared_bytes, 96);
  EXPECT_EQ(again.local_bytes, 16);
  EXPECT_EQ(again.literals, kernel.literals);
  EXPECT_EQ(again.code, kernel.code);
}

TEST(RoundTrip, EveryValueOfEveryType) {
  std::mt19937_64 random(2);
  for (const char* name : {"u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64", "f32", "f64"}) {
    const ValueType type = parse_type(name);
    for (int i = 0; i < 2000; ++i) {
      const uint64_t bits =
          (random() << random() % 64) >> (64 - 8 * type.bytes) >> (i % 2 * random() % 64);
      ASSERT_EQ(parse_value(format_value(bits, type), type), bits) << name;
    }
  }
}

}  // namespace
}  // namespace smx
