// The scoreboard, the scheduler and dual dispatch. Expected cycles follow from
// docs/microarchitecture.md. A program of up to 64 instructions is fetched in one miss.
#include "tests/sm/bench.h"

namespace smx::test {
namespace {

using testing::ElementsAre;

Numbers chain(Bench& bench, const std::string& line, Opcode opcode) {
  bench.run(".repeat 4\n" + line + "\n.end\nEXIT");
  return bench.gaps(opcode);
}

TEST(Scoreboard, DependentInstructionsIssueOneLatencyApart) {
  Bench bench;
  EXPECT_THAT(chain(bench, "FFMA R0, R0, R1, R4", Opcode::Ffma), ElementsAre(9, 9, 9));
  EXPECT_THAT(chain(bench, "IMAD R0, R0, R1, R4", Opcode::Imad), ElementsAre(9, 9, 9));
  EXPECT_THAT(chain(bench, "DFMA R0, R0, R4, R2", Opcode::Dfma), ElementsAre(10, 10, 10));
  EXPECT_THAT(chain(bench, "MUFU.RCP R0, R0", Opcode::Mufu), ElementsAre(11, 11, 11));
  EXPECT_THAT(chain(bench, "SHFL.BFLY R0, PT, R0, 1, R1", Opcode::Shfl), ElementsAre(26, 26, 26));
}

TEST(Scoreboard, HoldsWritesAfterWritesPredicatesAndTheCarry) {
  Bench bench;
  EXPECT_THAT(chain(bench, "MOV R0, 1", Opcode::Mov), ElementsAre(9, 9, 9));
  EXPECT_THAT(chain(bench, "ISETP.LT P0, R0, 1", Opcode::Isetp), ElementsAre(9, 9, 9));
  bench.run("ISETP.LT P0, R0, 1\n @P0 MOV R1, 1\n EXIT");
  EXPECT_EQ(bench.between(Opcode::Isetp, Opcode::Mov), 9);
  bench.run("ISCADD.CC R0, R2, 1, 2\n IADD.X R1, RZ, 0\n EXIT");
  EXPECT_EQ(bench.between(Opcode::Iscadd, Opcode::Iadd), 9);
  bench.run("DADD R0, R2, R4\n MOV R6, R1\n EXIT");  // The pair's upper register.
  EXPECT_EQ(bench.between(Opcode::Dadd, Opcode::Mov), 10);
}

TEST(Scoreboard, AWriteMayFollowAReadAtOnceAndTheReadSeesTheOldValue) {
  Bench bench({"scheduler.dual_issue=false"});
  bench.run(R"(
    .buffer out u32 1
    .param out
    .expect out = 22
    MOV R4, c[0][out]
    MOV R5, c[0][out+4]
    MOV R0, 3
    MOV R2, 5
    MOV R8, 7
    IMAD R1, R0, R2, R8  // All three are in bank 0, and R8 is read last.
    MOV32I R8, 1000
    STG [R4], R1
    EXIT)");
  EXPECT_EQ(bench.between(Opcode::Imad, Opcode::Mov32i), 3);
}

TEST(Scoreboard, ASlowResultNeverOvertakesAFastOneAtAnySpacing) {
  Bench bench({"scheduler.dual_issue=false"});
  for (unsigned spacing = 0; spacing <= 20; ++spacing) {
    bench.run(fmt::format(R"(
      .buffer out f32 2
      .param out
      .expect out = 0.25, 7
      MOV R4, c[0][out]
      MOV R5, c[0][out+4]
      MOV32I R2, 4.0
      MUFU.RCP R0, R2
      {}
      FADD R1, R2, 3.0
      STG.64 [R4], R0
      EXIT)",
                          spacing == 0 ? "" : fmt::format(".repeat {}\nNOP\n.end", spacing)));
    EXPECT_EQ(bench.between(Opcode::Mufu, Opcode::Fadd), spacing + 1);
  }
}

TEST(Scoreboard, StallsAreCountedByReason) {
  Bench bench({"scheduler.dual_issue=false"});
  const AssemblyRun run = bench.run(".repeat 5\nFADD R0, R0, R1\n.end\nEXIT");
  EXPECT_EQ(stalls(run, Stall::Dependency), 4 * 8);
  EXPECT_EQ(stalls(run, Stall::Branch), 5);  // EXIT resolves five cycles after its issue.
  EXPECT_EQ(stalls(run, Stall::Drain), 3);   // The last sum is written 8 cycles after its own.
  EXPECT_EQ(run.kernel.counters.issued_slots, 6);
}

// The order in which scheduler 0's four warps issue their NOPs, once all are released together.
std::vector<unsigned> issue_order(Bench& bench) {
  bench.run(".block 512\nBAR 0\n.repeat 3\nNOP\n.end\nEXIT");
  std::vector<unsigned> warps;
  for (const IssuedInstruction& one : bench.issued(Opcode::Nop)) {
    if (one.warp % 4 == 0) warps.push_back(one.warp / 4);
  }
  return warps;
}

TEST(Scheduler, GreedyThenOldestStaysWithAWarpAndThenTakesTheOldest) {
  Bench bench({"scheduler.dual_issue=false"});
  const std::vector<unsigned> order = issue_order(bench);
  // The warp that reached the barrier last is still the one that issued last.
  unsigned last = 0;
  for (const IssuedInstruction& one : bench.issued(Opcode::Bar)) {
    if (one.warp % 4 == 0) last = one.warp / 4;
  }
  std::vector<unsigned> expected(3, last);
  for (unsigned warp = 0; warp < 4; ++warp) {
    if (warp != last) expected.insert(expected.end(), 3, warp);
  }
  EXPECT_EQ(order, expected);
}

TEST(Scheduler, LooseRoundRobinTakesTheWarpsInTurn) {
  Bench bench({"scheduler.dual_issue=false", "scheduler.policy=lrr"});
  const std::vector<unsigned> order = issue_order(bench);
  ASSERT_EQ(order.size(), 12);
  for (unsigned i = 0; i < order.size(); ++i) EXPECT_EQ(order[i], (order[0] + i) % 4);
}

TEST(Scheduler, AllFourIssueInOneCycle) {
  Bench bench;
  bench.run(".block 128\nBAR 0\nFADD R0, R1, R2\nEXIT");
  EXPECT_THAT(bench.gaps(Opcode::Fadd), ElementsAre(0, 0, 0));
}

// The youngest warp holds a lock, and the others keep the load/store queue full while they wait.
TEST(Scheduler, WarpsThatPollDoNotStarveTheOneTheyWaitFor) {
  Bench bench;
  for (const char* poll :
       {"LDSLK R2, P1, [R1]", "YIELD\nLDS R2, [R1]", "YIELD\nMOV R3, R1\nLDS R2, [R1]"}) {
    const AssemblyRun run = bench.run(fmt::format(R"(
      .block 1024
      .shared 8192
      S2R R0, SR_TID.X
      ISETP.GE P0, R0, 992
      SHL R1, R0, 8
      LOP.AND R1, R1, 0x1f00  // A 32-way conflict.
      STS [R1], RZ
      BAR 0
      @P0 BRA holder
    again:
      {}
      .repeat 8
      LDS RZ, [R1]
      .end
      ISETP.EQ P2, R2, 0
      @P2 BRA again
      EXIT
    holder:
      .repeat 8
      LDS R2, [RZ]
      .end
      STS [R1], R0
      EXIT)",
                                                  poll));
    EXPECT_LT(run.kernel.counters.cycles, 100'000) << poll;
  }
}

TEST(Scheduler, WarpsThatLoadDoNotStarveWarpsThatCompute) {
  Bench bench;
  bench.run(R"(
    .block 1024
    .shared 8192
    S2R R0, SR_TID.X
    ISETP.GE P0, R0, 896
    SHL R1, R0, 8
    LOP.AND R1, R1, 0x1f00
    BAR 0
    @P0 BRA compute
    .repeat 20
    STS [R1], R0  // A 32-way conflict, which keeps the queue full.
    .end
    EXIT
  compute:
    .repeat 20
    FADD R2, R2, R3
    .end
    EXIT)");
  // Twenty dependent sums take 171 cycles alone, and the stores take 17,920.
  const auto sums = bench.issued(Opcode::Fadd);
  EXPECT_LT(sums.back().cycle - sums.front().cycle, 250);
}

// In how many of the four phases of the shared ALU two instructions issue together.
unsigned phases_that_pair(Bench& bench, const std::string& two) {
  unsigned paired = 0;
  for (unsigned phase = 0; phase < 4; ++phase) {
    // Waits until the clock is at the phase; the loop takes an odd number of cycles.
    bench.run(fmt::format(R"(
      .shared 64
      .buffer out u32 4
      .param out
      MOV R20, c[0][out]
      MOV R21, c[0][out+4]
      MOV R23, c[0][0]
    wait:
      S2R R22, SR_CLOCKLO
      LOP.AND R22, R22, 3
      ISETP.NE P5, R22, {}
      @P5 BRA wait
      BAR 0
      {}
      JOIN
      EXIT)",
                          phase, two));
    const auto& all = bench.issued();
    paired += all.at(all.size() - 4).cycle == all.at(all.size() - 3).cycle ? 1 : 0;
  }
  return paired;
}

TEST(Pairing, FollowsTheTable) {
  struct Case {
    const char* two;
    unsigned phases;
  };
  Bench bench({"latency.alu=10"});
  for (const Case& one : std::initializer_list<Case>{
           {"FADD R0, R1, R4\n FMUL R2, R1, R4", 2},  // The shared ALU, every other cycle.
           {"IADD R0, R1, R4\n IADD R2, R1, R4", 1},  // Every fourth.
           {"FADD R0, R1, R4\n SHL R2, R1, 1", 2},    // The first goes there.
           {"FADD R0, R1, R4\n DADD R2, R6, R8", 4},  // Different units.
           {"FADD R0, R1, R4\n LDS R2, [RZ]", 4},
           {"FADD R0, R1, R4\n MUFU.RCP R1, R5", 4},  // Overwriting a source is allowed,
           {"FADD R0, R1, R4\n MUFU.RCP R2, R0", 0},  // but not reading the result,
           {"FADD R0, R1, R4\n MUFU.RCP R0, R5", 0},  // or writing it.
           {"ISETP.LT P0, R1, 1\n @P0 MUFU.RCP R2, R5", 0},
           {"DADD R0, R4, R6\n DADD R2, R4, R6", 0},        // One FP64 unit.
           {"SHL R0, R1, 1\n I2F.F32.I32 R2, R4", 0},       // Two slow instructions.
           {"ISETP.LT P0, R1, 1\n ISETP.LT P1, R1, 2", 0},  // Two compares.
           {"LDS R0, [RZ]\n LDS R1, [RZ+4]", 0},
           {"FADD R0, R1, R4\n LDG R2, [R20]", 0},
           {"FADD R0, R1, R4\n LDS.64 R2, [RZ]", 0},
           {"FADD R0, R1, c[0][0]\n DADD R2, R4, c[0][8]", 4},  // The same 16 bytes of constants.
           {"FADD R0, R1, c[0][0]\n DADD R2, R4, c[0][16]", 0},
           {"FFMA R1, R0, R2, R8\n FADD R3, R10, R16", 0},  // Five sources in one bank.
       }) {
    EXPECT_EQ(phases_that_pair(bench, one.two), one.phases) << one.two;
  }
}

TEST(Pairing, CanBeSwitchedOff) {
  Bench bench({"scheduler.dual_issue=false", "latency.alu=10"});
  EXPECT_EQ(phases_that_pair(bench, "FADD R0, R1, R4\n DADD R2, R6, R8"), 0);
}

TEST(Pairing, AnInstructionWithNoActiveLaneStillIssues) {
  Bench bench({"scheduler.dual_issue=false"});
  const Counters counters =
      bench.run("@!PT FADD R0, R0, R0\n @!PT LDS R1, [RZ]\n EXIT").kernel.counters;
  EXPECT_EQ(counters.warp_instructions, 3);
  EXPECT_EQ(counters.issued_slots, 3);
  EXPECT_EQ(counters.thread_instructions, 32);
}

}  // namespace
}  // namespace smx::test
