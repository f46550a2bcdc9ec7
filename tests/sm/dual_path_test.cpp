// Dual-path execution.
#include "tests/sm/bench.h"

namespace smx::test {
namespace {

using testing::ElementsAre;

// Lanes 0 to 15 run `low`, and the others `high`. Then all store R1.
std::string if_else(const std::string& expected, const std::string& low, const std::string& high,
                    const std::string& before = "") {
  return fmt::format(R"(
    .buffer out u32 32
    .buffer in u32 64 = range(100, 1)
    .param out
    .param in
    .expect out = {}
    S2R R0, SR_TID.X
    ISCADD.CC R2, R0, c[0][out], 2
    IADD.X R3, RZ, c[0][out+4]
    ISCADD.CC R4, R0, c[0][in], 2
    IADD.X R5, RZ, c[0][in+4]
    MOV R1, 0
    ISETP.GE P0, R0, 16
    {}
    @P0 BRA high
    {}
    BRA meet
  high:
    {}
    JOIN
  meet:
    STG [R2], R1
    EXIT)",
                     expected, before, low, high);
}

std::string times(unsigned count, const std::string& text) {
  return fmt::format(".repeat {}\n{}\n.end", count, text);
}

const Overrides kDualPath{"scheduler.dual_path=true", "scheduler.dual_issue=false"};

// A link takes 9 cycles, and a tenth to pass the turn back.
TEST(DualPath, TwoChainsOnOneRegisterOverlapAndMeetAgain) {
  Bench bench(kDualPath);
  bench.run(
      if_else("fill(20, 16), fill(40)", times(20, "IADD R1, R1, 1"), times(20, "IADD R1, R1, 2")));
  const auto links = bench.issued(Opcode::Iadd);
  ASSERT_EQ(links.size(), 2 + 40);
  for (size_t i = 10; i < 30; ++i) {
    EXPECT_EQ(links[i].lanes, ~links[i - 1].lanes);
    EXPECT_EQ(links[i].cycle - links[i - 2].cycle, 10);
  }
  EXPECT_EQ(bench.issued(Opcode::Stg).size(), 1);
}

TEST(DualPath, BothSidesLoadsAreInFlightAtOnce) {
  Bench bench(kDualPath);
  bench.run(if_else("range(101, 1, 16), range(149, 1)", "LDG R1, [R4]\nIADD R1, R1, 1",
                    "LDG R1, [R4+128]\nIADD R1, R1, 1"));
  ASSERT_EQ(bench.gaps(Opcode::Ldg).size(), 1);
  EXPECT_LT(bench.gaps(Opcode::Ldg)[0], 5);
}

TEST(DualPath, ResultsInFlightAreAwaitedAcrossASplitAndAMeeting) {
  Bench bench(kDualPath);
  bench.run(if_else("range(101, 1, 16), range(118, 1)", "IADD R1, R1, 1", "IADD R1, R1, 2",
                    "LDG R1, [R4]"));
  bench.run(if_else("range(100, 1, 16), fill(7)", "LDG R1, [R4]", times(3, "NOP") + "\nMOV R1, 7"));
  bench.run(if_else("fill(7, 16), range(116, 1)", times(9, "NOP") + "\nMOV R1, 7", "LDG R1, [R4]"));
}

// With one of these delays, the ALU's and the SFU's results come in the same cycle.
TEST(DualPath, BothSidesMayWriteOneRegisterInOneCycle) {
  Bench bench(kDualPath);
  bool together = false;
  for (unsigned delay = 1; delay < 8; ++delay) {
    bench.run(if_else("fill(5, 16), fill(0x3f800000)", times(delay, "NOP") + "\nMOV32I R1, 5",
                      "NOP\nMUFU.RCP R1, R6\nMOV R7, R1", "MOV32I R6, 0x3f800000"));
    together |= bench.between(Opcode::Mufu, Opcode::Mov32i) == 2;
  }
  EXPECT_TRUE(together);
}

TEST(DualPath, OneSideMayWaitForTheOther) {
  Bench bench(kDualPath);
  const std::string wait = "spin: YIELD\nLDG.CG R1, [R6]\nISETP.NE P1, R1, 9\n@P1 BRA spin";
  const std::string signal = "MOV R1, 9\nSTG [R6], R1";
  const std::string flag = "MOV R6, c[0][in]\nMOV R7, c[0][in+4]";
  bench.run(if_else("fill(9)", wait, signal, flag));
  bench.run(if_else("fill(9)", signal, wait, flag));
}

TEST(DualPath, SidesMeetAtBarriers) {
  Bench bench(kDualPath);
  for (const std::string meeting : {"BAR 0", "WARPSYNC -1"}) {
    bench.run(if_else("fill(3)", meeting + "\nLDS R1, [RZ]",
                      times(9, "IADD R1, R1, 0") + "\nMOV R1, 3\nSTS [RZ], R1\n" + meeting,
                      ".shared 4"));
  }
}

TEST(DualPath, LanesMeetWhereTheyWouldWithOnePath) {
  Bench bench(kDualPath);
  bench.run(if_else("fill(1, 16), fill(2, 8), fill(3)", "MOV32I R1, 1", R"(
    ISETP.GE P1, R0, 24
    @P1 BRA highest
    MOV32I R1, 2
    BRA inner
  highest:
    MOV32I R1, 3
    JOIN
  inner:
    NOP)"));
  EXPECT_EQ(bench.issued(Opcode::Mov32i).size(), 3);
  EXPECT_THAT(bench.issued(Opcode::Nop),
              ElementsAre(testing::Field(&IssuedInstruction::lanes, 0xffff0000)));
  EXPECT_EQ(bench.issued(Opcode::Stg).size(), 1);
}

}  // namespace
}  // namespace smx::test
