// Instruction words: the documented layout, round trips, and fields that do not fit.
#include "arch/instruction.h"

#include <gtest/gtest.h>

#include <random>

#include "arch/error.h"

namespace smx {
namespace {

TEST(Instruction, FieldsLieWhereTheHeaderSays) {
  Instruction in{.opcode = Opcode::Ffma, .guard = {2, true}, .d = 1, .a = 2, .b = 3, .c = 4};
  in.modifiers.choose(Round::RM);
  EXPECT_EQ(encode(in), static_cast<uint64_t>(Opcode::Ffma) | 2ULL << 8 | 1ULL << 11 | 1ULL << 12 |
                            2ULL << 20 | 3ULL << 30 | 4ULL << 50 | 2ULL << 58);
}

TEST(Instruction, WhatEncodesDecodesToItself) {
  std::mt19937_64 random(1);
  for (size_t opcode = 0; opcode < kOpcodes.size(); ++opcode) {
    int legal = 0;
    for (int trial = 0; trial < 400; ++trial) {
      const uint64_t bits = random();
      const Instruction in = decode((trial % 2 == 0 ? bits : bits & random()) << 8 | opcode);
      uint64_t word = 0;
      try {
        word = encode(in);
      } catch (const Error&) {
        continue;  // Random bits may misalign a register pair or a constant.
      }
      ++legal;
      ASSERT_EQ(decode(word), in) << kOpcodes[opcode].mnemonic;
    }
    EXPECT_GT(legal, 20) << kOpcodes[opcode].mnemonic;
  }
}

TEST(Instruction, RefusesWhatDoesNotFit) {
  const Instruction cases[] = {
      {.opcode = Opcode::Dadd, .d = 1},
      {.opcode = Opcode::Ldg128, .d = 252},
      {.opcode = Opcode::Iadd, .form = Form::Immediate, .immediate = 1 << 19},
      {.opcode = Opcode::Fadd, .form = Form::Immediate, .immediate = 0x3f800001},
      {.opcode = Opcode::Iadd, .form = Form::ConstantB, .immediate = 2},
      {.opcode = Opcode::Iadd, .form = Form::ConstantC},
      {.opcode = Opcode::Exit, .guard = {8}},
      {.opcode = Opcode::Exit, .modifiers = Modifiers(1)},
  };
  for (const Instruction& in : cases) EXPECT_THROW(encode(in), Error) << &in - cases;
}

TEST(Instruction, AnUnknownOpcodeIsATrap) { EXPECT_EQ(decode(0xff).opcode, Opcode::Trap); }

}  // namespace
}  // namespace smx
