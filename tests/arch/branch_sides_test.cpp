#include "arch/branch_sides.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "arch/instruction.h"
#include "arch/warp_paths.h"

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

// Any branches at all, though mostly forward and short, and with the JOINs that they need.
std::vector<uint64_t> random_control_flow(std::mt19937& random) {
  const int size = 8 + static_cast<int>(random() % 24);
  std::vector<uint64_t> code;
  for (int pc = 0; pc < size; ++pc) {
    constexpr std::array kOpcodes{Opcode::Bra,  Opcode::Bra,  Opcode::Bra, Opcode::Bra,
                                  Opcode::Bra,  Opcode::Bra,  Opcode::Nop, Opcode::Nop,
                                  Opcode::Join, Opcode::Join, Opcode::Exit};
    Instruction in{.opcode = kOpcodes[random() % kOpcodes.size()]};
    const int distance = 1 + static_cast<int>(random() % 7);
    const bool back = random() % 6 == 0;
    if (in.opcode == Opcode::Bra)
      in.immediate = back ? -std::min(pc, distance) : std::min(size - pc, distance);
    if (in.opcode != Opcode::Join && (back || random() % 2 == 0)) in.guard.index = 0;
    code.push_back(encode(in));
  }
  code.push_back(encode({.opcode = Opcode::Exit}));
  for (int pc = 0; pc < size; ++pc) {
    const int before = pc + decode(code[pc]).immediate - 1;
    if (before >= 0 && before != pc - 1 && decode(code[before]).opcode == Opcode::Nop) {
      code[before] = encode({.opcode = Opcode::Join});
    }
  }
  return code;
}

struct Execution {
  std::multiset<std::pair<uint32_t, LaneMask>> issues;
  unsigned splits = 0;
};

// The paths take turns at random. A lane's guard follows from how often it has been there.
Execution execute_in_any_order(const std::vector<uint64_t>& code, std::mt19937& random) {
  Execution done;
  std::map<uint32_t, std::array<uint32_t, kWarpSize>> visits;
  std::array<uint32_t, 2> pcs{};
  WarpPaths paths;
  paths.start(0xffff);
  while (paths.live() != 0) {
    const unsigned path = random() % 2;
    if (paths.active(path) == 0) continue;
    const uint32_t pc = pcs[path]++;
    const Instruction in = decode(code.at(pc));
    done.issues.emplace(pc, paths.active(path));
    LaneMask guarded = 0;
    for (const unsigned lane : SetBits(paths.active(path))) {
      const uint32_t visit = visits[pc][lane]++;
      const bool holds = visit < 2 && has_bit((lane + 1) * (pc + 3 + 50 * visit) * 0x9e3779b1, 29);
      if (holds || in.guard.index == kTruePredicate) guarded |= bit(lane);
    }
    if (in.opcode == Opcode::Nop) continue;
    const auto outcome = paths.execute(in, pc, guarded, {}, {}, path);
    pcs[outcome.splits ? 1 - path : path] = outcome.pc;
    done.splits += outcome.splits ? 1 : 0;
  }
  return done;
}

TEST(BranchSides, TwoPathsIssueTheSameInstructionsWithTheSameLanesAsOne) {
  unsigned splits = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const std::vector<uint64_t> code = random_control_flow(random);
    const Execution dual = execute_in_any_order(with_branch_sides(code), random);
    ASSERT_EQ(dual.issues, execute_in_any_order(code, random).issues) << "seed " << seed;
    splits += dual.splits;
  }
  EXPECT_GT(splits, 100U);
}

}  // namespace
}  // namespace smx
