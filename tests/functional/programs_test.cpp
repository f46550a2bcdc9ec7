// Programs whose results are known beforehand.
#include "tests/functional/every_model.h"

namespace smx::test {
namespace {

TEST_P(EveryModel, CountsInstructionsWhoseGuardIsFalse) {
  const Counters counters = run(R"(
    .grid 3
    .block 33
    .buffer out u32 34
    .param out
    .expect out = range(0, 1, 33), 0
    ISETP.LT P0, R0, 5
    @P0 NOP
    @!PT STG [RZ], R0
    STG [R2], R0
    EXIT)")
                                .kernel.counters;
  EXPECT_EQ(counters.blocks, 3);
  EXPECT_EQ(counters.warp_instructions, 3 * 2 * 10);
  EXPECT_EQ(counters.thread_instructions, 3 * (33 * 8 + 5));
}

TEST_P(EveryModel, EveryThreadKnowsItsPlace) {
  run(R"(
    .grid 2, 3, 2
    .block 3, 5, 2
    .buffer out u32 361
    .param out
    .expect out = fill(1, 360), 0
    S2R R6, SR_CTAID.Z
    S2R R7, SR_CTAID.Y
    IMAD R6, R6, c[0][0x10], R7
    IMAD R6, R6, c[0][0xc], R1
    S2R R7, SR_TID.Z
    IMAD R6, R6, c[0][8], R7
    S2R R7, SR_TID.Y
    IMAD R6, R6, c[0][4], R7
    IMAD R6, R6, c[0][0], R0
    IMAD.WIDE R2, R6, 4, R4
    MOV R6, 1
    ATOM.ADD RZ, [R2], R6
    EXIT)");
}

TEST_P(EveryModel, NarrowAndWideAccessesInEverySpace) {
  run(R"(
    .block 2
    .shared 32
    .local 8
    .constants u32 = 1, 0x8180ff02
    .buffer out s32 16 = 0x7f80, 0x80ff, 3, 4
    .param out
    .expect out[4] = -128, -1, 0x80ff, 4, -128, -1, 1, 0xff02, 0x7f80, 0x80ff, 3, 4
    LDG.S8 R6, [R2]
    STG [R2+16], R6
    LDG.128 R8, [R4]
    SHL R7, R0, 4
    STS.128 [R7], R8
    LDS.64 R12, [R7+8]
    LDS.U16 R12, [R7+4]
    STG.64 [R4+24], R12
    STL [4], RZ
    STL.U8 [7], R6
    LDL R13, [4]
    SHR R13, R13, 24
    STG [R2+32], R13
    SHL R7, R0, 2
    LDC.U16 R13, c[2][R7]
    STG [R2+40], R13
    STG.128 [R4+48], R8
    EXIT)");
}

TEST_P(EveryModel, ResidentBlocksKeepTheirOwnLocalAndSharedMemory) {
  // No block can end until all 16 have arrived, which is as many as two SMs hold.
  run(R"(
    .grid 16
    .block 256
    .shared 4
    .local 4
    .buffer out u32 257
    .param out
    .expect out = 4096, range(1920, 16)
    MOV R6, 1
    IMAD R7, R1, 15, R0
    STL [0], R7
    STS [0], R1
    ATOM.ADD RZ, [R4], R6
    poll: YIELD
    LDG.CG R6, [R4]
    ISETP.LT P0, R6, 4096
    @P0 BRA poll
    LDL R7, [0]
    LDS R8, [0]
    IADD R7, R7, R8
    ATOM.ADD RZ, [R2+4], R7
    EXIT)");
}

TEST_P(EveryModel, ALockTakenInsideAWarp) {
  run(R"(
    .grid 2
    .block 40
    .buffer out u32 2
    .param out
    .expect out = 0, 80
    MOV R6, 1
    MOV R7, 0
    retry: YIELD
    CAS R8, [R4], R6
    ISETP.NE P0, R8, 0
    @P0 BRA retry
    LDG.CG R9, [R4+4]
    IADD R9, R9, 1
    STG [R4+4], R9
    MEMBAR
    ATOM.EXCH RZ, [R4], RZ
    EXIT)");
}

TEST_P(EveryModel, TheLowestLaneWinsASharedLock) {
  run(R"(
    .shared 8
    .buffer out u32 32
    .param out
    .expect out = 0, 0, 1, 1, 2, 2, 3, 3
    .expect out[30] = 15, 15
    LOP.AND R6, R0, 1
    SHL R6, R6, 2
    STS [R6], RZ
    retry: LDSLK R7, P0, [R6]
    IADD R8, R7, 1
    @P0 STSUL [R6], R8
    @!P0 BRA retry
    STG [R2], R7
    EXIT)");
}

TEST_P(EveryModel, WideAtomics) {
  run(R"(
    .buffer out u64 3 = 0xfffffff0, 0x500000007
    .param out
    .expect out = 0x100000010, 0x900000001, 0x500000007
    MOV R8, 1
    MOV R9, 0
    ATOM.64.ADD RZ, [R4], R8
    MOV R9, 9
    MOV R10, 7
    MOV R11, 5
    CAS.64 R6, [R4+8], R8
    ISETP.EQ P0, R0, 0
    @P0 STG.64 [R4+16], R6
    EXIT)");
}

TEST_P(EveryModel, AProducerAndAConsumerReuseTwoBarriers) {
  run(R"(
    .block 96
    .shared 4
    .buffer out u32 1
    .param out
    .expect out = 32896
    ISETP.GE P0, R0, 64
    @P0 EXIT
    MOV R6, 64
    MOV R7, 0
    MOV R8, 0
    ISETP.GE P0, R0, 32
    @P0 BRA consume
    produce: IADD R7, R7, 1
    STS [0], R7
    BAR.ARRIVE 1, R6
    BAR 2, R6
    ISETP.LT P0, R7, 256
    @P0 BRA produce
    EXIT
    consume: BAR 1, R6
    LDS R7, [0]
    IADD R8, R8, R7
    BAR.ARRIVE 2, R6
    ISETP.LT P0, R7, 256
    @P0 BRA consume
    STG [R4], R8
    EXIT)");
}

TEST_P(EveryModel, AWarpThatEndsOpensTheBarrier) {
  run(R"(
    .block 64
    .buffer out u32 64
    .param out
    .expect out = range(0, 1, 32), fill(0)
    ISETP.GE P0, R0, 32
    @P0 BRA late
    BAR 0
    STG [R2], R0
    EXIT
    late: LDG R6, [R2]
    STG [R2], R6
    EXIT)");
}

TEST_P(EveryModel, ACallReturnsThroughARegister) {
  run(R"(
    .buffer out u32 32
    .param out
    .expect out = range(7, 1)
    LEPC R6, back
    BRA callee
    back: STG [R2], R0
    EXIT
    callee: IADD R0, R0, 7
    BRX R6
    EXIT)");
}

TEST_P(EveryModel, TheClockAdvancesWithinAndBetweenGrids) {
  const std::string text = R"(
    .buffer out u32 2
    .param out
    S2R R6, SR_CLOCKLO
    IADD R8, R6, 1
    S2R R7, SR_CLOCKLO
    STG.64 [R4], R6
    EXIT)";
  const auto first = run(text).values("out");
  const uint64_t between = device().now();
  const auto second = run(text).values("out");
  EXPECT_GE(first[1], first[0] + 2);
  EXPECT_GT(between, first[1]);
  EXPECT_GT(second[0], between);
}

TEST_P(EveryModel, EachSmGetsBlocks) {
  run(R"(
    .grid 2
    .buffer out u32 2
    .param out
    .expect out = 1, 2
    S2R R6, SR_SMID
    IADD R6, R6, 1
    IMAD.WIDE R2, R1, 4, R4
    STG [R2], R6
    EXIT)");
}

}  // namespace
}  // namespace smx::test
