#include "arch/branch_sides.h"

#include <gtest/gtest.h>

#include "arch/instruction.h"

namespace smx {
namespace {

// Each letter is an instruction: n a NOP, j a JOIN, x a BRX and e an EXIT. A digit is a guarded BRA
// to that position, and a letter from A an unguarded one.
unsigned side_of(const std::string& program, size_t branch) {
  std::vector<uint64_t> code;
  for (const char letter : program) {
    Instruction in;
    if (letter == 'j') in.opcode = Opcode::Join;
    if (letter == 'x') in.opcode = Opcode::Brx;
    if (letter == 'e') in.opcode = Opcode::Exit;
    if (letter < 'a') {
      in.opcode = Opcode::Bra;
      in.guard.index = letter < 'A' ? 0 : kTruePredicate;
      in.immediate = letter - (letter < 'A' ? '0' : 'A') - static_cast<int>(code.size());
    }
    code.push_back(encode(in));
  }
  const std::vector<uint64_t> marked = with_branch_sides(code);
  for (size_t pc = 0; pc < code.size(); ++pc) {
    Instruction unmarked = decode(marked[pc]);
    unmarked.side_length = 0;
    EXPECT_EQ(encode(unmarked), code[pc]);
  }
  return decode(marked[branch]).side_length;
}

TEST(BranchSides, ASideEndsWhereOtherLanesMayComeIn) {
  EXPECT_EQ(side_of("3nGnnje", 0), 3);
  EXPECT_EQ(side_of("3nenne", 0), 3);
  EXPECT_EQ(side_of("3nIn3n7je", 0), 5) << "a loop and an if inside it";
  EXPECT_EQ(side_of("64nInjnje", 1), 2) << "lanes of an earlier branch";
}

TEST(BranchSides, ASideEndsWithAControlInstruction) {
  EXPECT_EQ(side_of("3nGnjne", 0), 2);
  EXPECT_EQ(side_of("3nGnnne", 0), 0);
}

TEST(BranchSides, ASideStopsShortOfAWayBack) {
  EXPECT_EQ(side_of("3nInjn0je", 0), 2);
  EXPECT_EQ(side_of("3nInjnxje", 0), 2);
}

TEST(BranchSides, ABranchToWhereLanesMeetHasNone) {
  EXPECT_EQ(side_of("3njnne", 0), 0) << "an if without an else";
  EXPECT_EQ(side_of("33Gnnje", 0), 0) << "two conditions";
  EXPECT_EQ(side_of("33Gnnje", 1), 0) << "two conditions";
  EXPECT_EQ(side_of("3nAnne", 0), 0) << "a loop's exit";
  EXPECT_EQ(side_of("9ne", 0), 0) << "a target outside the code";
}

}  // namespace
}  // namespace smx
