// Divergence, barriers, and a warp's start and end.
#include "tests/sm/bench.h"

namespace smx::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Leaves the thread's number in R0, and the address of out[R0] in R2.
constexpr const char* kPrologue = R"(
    .param out
    S2R R0, SR_TID.X
    ISCADD.CC R2, R0, c[0][out], 2
    IADD.X R3, RZ, c[0][out+4]
)";

std::vector<LaneMask> lanes_of(const Bench& bench, Opcode opcode) {
  std::vector<LaneMask> masks;
  for (const IssuedInstruction& one : bench.issued(opcode)) masks.push_back(one.lanes);
  return masks;
}

TEST(Divergence, ABranchCostsSixCyclesOrSevenIfTaken) {
  Bench bench({"scheduler.dual_issue=false"});
  bench.run("@!PT BRA end\nNOP\nend: EXIT");
  EXPECT_EQ(bench.between(Opcode::Bra, Opcode::Nop), 6);
  bench.run("BRA end\nNOP\nend: EXIT");
  EXPECT_EQ(bench.between(Opcode::Bra, Opcode::Exit), 7);
}

TEST(Divergence, RunsOnePathAtATimeAndRejoins) {
  Bench bench;
  bench.run(std::string(".buffer out u32 32\n") + kPrologue + R"(
    .expect out = fill(1, 4), fill(2, 4), fill(3)
    ISETP.GE P0, R0, 8
    ISETP.GE P1, R0, 4
    @P0 BRA third
    @P1 BRA second
    MOV R1, 1
    BRA inner
  second:
    MOV R1, 2
    JOIN
  inner:
    NOP
    BRA outer
  third:
    MOV R1, 3
    JOIN
  outer:
    STG [R2], R1
    EXIT)");
  EXPECT_THAT(lanes_of(bench, Opcode::Mov), ElementsAre(0xf, 0xf0, 0xffffff00));
  EXPECT_THAT(lanes_of(bench, Opcode::Nop), ElementsAre(0xff));
  EXPECT_THAT(lanes_of(bench, Opcode::Stg), ElementsAre(kAllLanes));
}

TEST(Divergence, LanesThatLeaveALoopWaitForTheRest) {
  Bench bench;
  bench.run(std::string(".buffer out u32 32\n") + kPrologue + R"(
    .expect out = range(1, 1)
    MOV R1, 0
  again:
    IADD R1, R1, 1
    ISETP.LE P0, R1, R0
    @P0 BRA again
    STG [R2], R1
    EXIT)");
  EXPECT_EQ(bench.issued(Opcode::Bra).size(), 32);
  EXPECT_THAT(lanes_of(bench, Opcode::Stg), ElementsAre(kAllLanes));
}

TEST(Divergence, AnIndirectBranchSendsEachLaneItsOwnWay) {
  Bench bench;
  bench.run(std::string(".buffer out u32 32\n") + kPrologue + R"(
    .expect out = range(0, 1)
    LEPC R4, table
    IADD R4, R4, -R0
    MOV R1, 0
    BRX R4
    .repeat 31
    IADD R1, R1, 1
    .end
  table:
    STG [R2], R1
    EXIT)");
  EXPECT_EQ(bench.issued(Opcode::Stg).size(), 32);  // No JOIN brings them together.
}

TEST(Divergence, ALockInsideAWarpMakesProgress) {
  Bench bench({"crossbar.latency=4"});
  bench.run(R"(
    .block 8
    .buffer out u32 2
    .param out
    .expect out = 0, 8
    MOV R2, c[0][out]
    MOV R3, c[0][out+4]
    MOV R4, 1
    MOV R5, 0
  spin:
    YIELD
    CAS R1, [R2], R4
    ISETP.NE P0, R1, 0
    @P0 BRA spin
    LDG.CG R1, [R2+4]
    IADD R1, R1, 1
    STG [R2+4], R1
    MEMBAR
    STG [R2], RZ
    EXIT)");
  EXPECT_THAT(lanes_of(bench, Opcode::Membar), ElementsAre(1, 2, 4, 8, 16, 32, 64, 128));
}

TEST(Divergence, WarpSyncsMeetFromDifferentBranches) {
  Bench bench;
  bench.run(std::string(".buffer out u32 32\n.shared 4\n") + kPrologue + R"(
    .expect out = fill(31, 31), 0
    STS [RZ], RZ
    ISETP.EQ P0, R0, 31
    @P0 BRA writer
    WARPSYNC -1
    LDS R1, [RZ]
    STG [R2], R1
    EXIT
  writer:
    STS [RZ], R0
    WARPSYNC -1
    EXIT)");
}

TEST(Divergence, AWarpSyncIsNotMetByOneThatLeavesItsLanesOut) {
  Bench bench;
  bench.run(R"(
    S2R R0, SR_TID.X
    ISETP.LT P0, R0, 16
    MOV R1, 0xffff
    SEL R1, R1, -1, P0
    WARPSYNC R1
    NOP
    @P0 WARPSYNC -1
    EXIT)");
  EXPECT_THAT(lanes_of(bench, Opcode::Nop), ElementsAre(0x0000ffff, 0xffff0000));
}

TEST(Divergence, LanesThatWaitForEachOtherAreADeadlock) {
  Bench bench;
  EXPECT_THAT(
      [&] { bench.run("S2R R0, SR_TID.X\nISETP.LT P0, R0, 5\n@P0 WARPSYNC -1\nBAR 0\nEXIT"); },
      ThrowsMessage<KernelFault>(HasSubstr("deadlock")));
  bench.run("EXIT");  // Both models come back from a reset.
  EXPECT_EQ(bench.issued().size(), 1);
}

TEST(Barriers, ReleaseEveryWarpSixCyclesAfterTheLastArrives) {
  Bench bench({"scheduler.dual_issue=false"});
  bench.run(R"(
    .block 128
    S2R R0, SR_TID.X
    ISETP.LT P0, R0, 96
    @P0 BRA wait
    .repeat 9
    FADD R1, R1, R1
    .end
  wait:
    BAR 0
    NOP
    EXIT)");
  EXPECT_EQ(bench.issued(Opcode::Nop).front().cycle, bench.issued(Opcode::Bar).back().cycle + 6);
  EXPECT_THAT(bench.gaps(Opcode::Nop), ElementsAre(0, 0, 0));
}

TEST(Barriers, AreReusedByUnevenWarpsAndBackToBack) {
  Bench bench;
  bench.run(std::string(".block 256\n.shared 1024\n.buffer out u32 256\n") + kPrologue + R"(
    .expect out = range(256, 1)
    SHL R4, R0, 2
    IADD R5, R4, 128
    LOP.AND R5, R5, 1023
    MOV R1, R0
    MOV R6, 256
    ISETP.LT P1, R0, 64
  again:  // Each value moves on by one warp and gains 1, and is home after every eighth pass.
    @P1 BRA store
    MUFU.RCP R7, R7
    MUFU.RCP R7, R7
  store:
    STS [R4], R1
    BAR 0
    LDS R1, [R5]
    BAR 1
    BAR 0
    IADD R1, R1, 1
    IADD R6, R6, -1
    ISETP.NE P0, R6, 0
    @P0 BRA again
    STG [R2], R1
    EXIT)");
}

TEST(Barriers, CountNamedThreadsAndLetAProducerGoOn) {
  Bench bench;
  bench.run(std::string(".block 96\n.shared 128\n.buffer out u32 96\n") + kPrologue + R"(
    .expect out = range(32, 1, 32), fill(0)
    SHL R4, R0, 2
    MOV R5, 64
    ISETP.GE P0, R0, 32
    ISETP.GE P1, R0, 64
    @P1 BRA bystander
    @P0 BRA producer
    BAR 3, R5
    LDS R1, [R4]
    STG [R2], R1
    BRA bystander
  producer:
    .repeat 5
    MUFU.RCP R7, R7
    .end
    STS [R4-128], R0
    BAR.ARRIVE 3, R5
  bystander:
    BAR 0
    EXIT)");
}

TEST(Barriers, DoNotWaitForWarpsThatHaveExited) {
  Bench bench;
  const AssemblyRun run = bench.run(R"(
    .block 64
    S2R R0, SR_TID.X
    ISETP.LT P0, R0, 32
    @P0 BRA wait
    .repeat 20
    FADD R1, R1, R1
    .end
    EXIT
  wait:
    BAR 0
    NOP
    EXIT)");
  EXPECT_GT(bench.issued(Opcode::Nop).at(0).cycle, bench.issued(Opcode::Exit).front().cycle);
  EXPECT_GT(stalls(run, Stall::Barrier), 19 * 9);
}

TEST(WarpTable, EveryThreadGetsItsOwnNumbers) {
  Bench bench;
  const auto out = bench
                       .run(R"(
    .grid 2, 2, 2
    .block 3, 5, 7
    .buffer out u32 840
    .param out
    S2R R0, SR_CTAID.Z
    S2R R1, SR_CTAID.Y
    S2R R2, SR_CTAID.X
    S2R R3, SR_TID.Z
    S2R R4, SR_TID.Y
    S2R R5, SR_TID.X
    IMAD R0, R0, 2, R1
    IMAD R0, R0, 2, R2
    IMAD R0, R0, 7, R3
    IMAD R0, R0, 5, R4
    IMAD R0, R0, 3, R5
    ISCADD.CC R2, R0, c[0][out], 2
    IADD.X R3, RZ, c[0][out+4]
    IADD R0, R0, 1
    ATOM.ADD RZ, [R2], R0
    EXIT)")
                       .values("out");
  for (unsigned i = 0; i < out.size(); ++i) ASSERT_EQ(out[i], i + 1);
}

TEST(WarpTable, ASlotIsNotReusedWhileALoadIsInFlight) {
  Bench bench({"sm.blocks=1"});
  bench.run(R"(
    .grid 6
    .buffer in u32 256 = fill(99)
    .buffer out u32 6
    .param in
    .param out
    .expect out = range(0, 1)
    S2R R0, SR_CTAID.X
    .repeat 25
    MUFU.RCP R7, R7  // Time for the last block's load to land on R0, if it could.
    .end
    ISCADD.CC R2, R0, c[0][out], 2
    IADD.X R3, RZ, c[0][out+4]
    STG [R2], R0
    ISCADD.CC R2, R0, c[0][in], 7
    IADD.X R3, RZ, c[0][in+4]
    LDG R0, [R2]
    EXIT)");
}

}  // namespace
}  // namespace smx::test
