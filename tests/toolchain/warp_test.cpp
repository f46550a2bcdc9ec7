// Shuffles, votes, barriers and locks, under today's rules and under Kepler's.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/toolchain/ptx_runner.h"

namespace smx::test {
namespace {

const std::string kIfOdd = "and.b32 x32, id, 1; setp.eq.u32 q, x32, 1;";

TEST(Shuffles, ValueAndPredicateOfEachMode) {
  const auto check_mode = [](const std::string& mode, const std::string& operands, auto source) {
    for (const bool synchronizes : {true, false}) {
      Program{fmt::format(
                  "shfl{}.{}.b32 x32|p, id, {}{}; selp.u32 y32, 100, 0, p; add.u32 d32, x32, y32;",
                  synchronizes ? ".sync" : "", mode, operands, synchronizes ? ", -1" : "")}
          .expect(32, [&](int id) { return source(id) < 0 ? id : 100 + source(id); });
    }
  };
  check_mode("idx", "0, 31", [](int) { return 0; });
  check_mode("idx", "10, 0x181f", [](int id) { return id / 8 * 8 + 2; });
  check_mode("down", "16, 31", [](int id) { return id < 16 ? id + 16 : -1; });
  check_mode("up", "3, 0x1000", [](int id) { return id % 16 >= 3 ? id - 3 : -1; });
  check_mode("bfly", "5, 31", [](int id) { return id ^ 5; });
}

TEST(Shuffles, MeetFromDifferentBranches) {
  Program{kIfOdd + R"(@q bra ODD;
      add.u32 x32, id, 100; shfl.sync.bfly.b32 d32, x32, 1, 31, -1; bra DONE;
      ODD: add.u32 y32, id, 200; shfl.sync.bfly.b32 d32, y32, 1, 31, -1;
      DONE:)"}
      .expect(64, [](uint32_t id) { return (id ^ 1) + (id % 2 == 1 ? 100 : 200); });
}

TEST(Shuffles, MeetFromDifferentIterationsAndCalls) {
  // Odd lanes reach their shuffle in the first turn of the loop, and even ones in the third.
  Program{kIfOdd + R"(selp.u32 y32, 0, 2, q; mov.u32 x32, 0;
      AGAIN: setp.eq.u32 p, x32, y32; @p shfl.sync.bfly.b32 d32, x32, 1, 31, -1;
      add.u32 x32, x32, 1; setp.lt.u32 p, x32, 3; @p bra AGAIN;)"}
      .expect(32, [](uint32_t id) { return id % 2 == 1 ? 2 : 0; });
  Program{.body = kIfOdd + "@q call (d32), f, (7); @!q call (d32), f, (id);",
          .module = ".func (.reg .b32 r) f(.reg .b32 x) { shfl.sync.bfly.b32 r, x, 1, 31, -1; }"}
      .expect(32, [](uint32_t id) { return id % 2 == 1 ? id - 1 : 7; });
}

TEST(Shuffles, WaitThroughTheOtherBranchsOwnSync) {
  for (const char* guard : {"q", "!q"}) {
    Program{kIfOdd + fmt::format(R"(selp.b32 y32, 0xaaaaaaaa, 0x55555555, q; @{} bra OTHER;
        shfl.sync.bfly.b32 d32, id, 1, 31, -1; bra DONE;
        OTHER: bar.warp.sync y32; xor.b32 x32, a32, 0; shfl.sync.bfly.b32 d32, x32, 1, 31, -1;
        DONE:)",
                                 guard)}
        .expect(32, [](uint32_t id) { return id ^ 1; });
  }
}

TEST(Votes, WithPartialMasks) {
  const std::string halves =
      "setp.lt.u32 p, id, 16; selp.b32 y32, 0xffff, 0xffff0000, p; setp.lt.u32 p, id, 20;";
  Program{halves + "vote.sync.ballot.b32 d32, p, y32;"}.expect(
      32, [](uint32_t id) { return id < 16 ? 0xffff : 0xf0000; });
  Program{halves + "vote.sync.all.pred dp, p, y32;"}.expect(32,
                                                            [](uint32_t id) { return id < 16; });
  Program{halves + "vote.sync.any.pred dp, !p, y32;"}.expect(32,
                                                             [](uint32_t id) { return id >= 16; });
  Program{halves + "vote.sync.uni.pred dp, p, y32;"}.expect(32,
                                                            [](uint32_t id) { return id < 16; });
  Program{kIfOdd + "@q vote.ballot.b32 d32, q;"}.expect(8,
                                                        [](uint32_t id) { return id % 2 * 0xaa; });
}

TEST(Votes, MeetFromDifferentBranches) {
  Program{kIfOdd + R"(setp.lt.u32 p, id, 8; @q bra ODD;
      vote.sync.ballot.b32 d32, p, -1; bra DONE; ODD: vote.sync.ballot.b32 d32, !p, -1; DONE:)"}
      .expect(32, [](uint32_t) { return 0xaaaaaa55; });
}

TEST(Votes, Reductions) {
  Program{"redux.sync.add.u32 d32, id, -1;"}.expect(20, [](uint32_t) { return 190; });
  Program{kIfOdd +
          "selp.b32 y32, 0xaaaaaaaa, 0x55555555, q; sub.u32 x32, id, 9; redux.sync.min.s32 d32, "
          "x32, y32;"}
      .expect(32, [](uint32_t id) { return id % 2 - 9; });
}

TEST(Match, FindsLanesWithTheSameValue) {
  Program{"rem.u64 x64, a64, 3; shl.b64 x64, x64, 40; match.any.sync.b64 d32, x64, -1;"}.expect(
      32, [](uint32_t id) { return 0x49249249U << id % 3; });
  Program{R"(setp.lt.u32 p, id, 16; selp.b32 y32, 0xffff, 0xffff0000, p; max.u32 x32, id, 15;
             match.all.sync.b32 d32|dp, x32, y32; shl.b32 d32, d32, 1;)"}
      .expect(32, [](uint32_t id) { return id < 16 ? 0x1ffff : 0; });
}

TEST(Barriers, WarpSyncOrdersLanesInDifferentBranches) {
  Program{kIfOdd +
          R"(.shared .u32 box[32]; mov.u32 x32, box; mad.lo.u32 x32, id, 4, x32; @q bra ODD;
      st.shared.u32 [x32], id; bar.warp.sync -1; ld.shared.u32 d32, [x32+4]; bra DONE;
      ODD: st.shared.u32 [x32], id; bar.warp.sync -1; ld.shared.u32 d32, [x32-4]; DONE:)"}
      .expect(32, [](uint32_t id) { return id ^ 1; });
}

TEST(Barriers, NamedOnesPassDataBetweenWarps) {
  Program{
      .body =
          R"(.shared .u32 box; mov.u32 x32, 1; setp.lt.u32 q, id, 32; setp.ge.u32 p, id, 64; @p bra DONE;
      AGAIN: @q bra MAKE;
      bar.sync 1, 64; ld.shared.u32 y32, [box]; bar.arrive 2, 64; mad.lo.u32 d32, d32, 10, y32; bra NEXT;
      MAKE: st.shared.u32 [box], x32; bar.arrive 1, 64; barrier.sync 2, 64;
      NEXT: add.u32 x32, x32, 1; setp.le.u32 p, x32, 4; @p bra AGAIN; DONE:)",
      .block = 96}
      .expect(96, [](uint32_t id) { return id / 32 == 1 ? 1234 : 0; });
}

TEST(Barriers, Reductions) {
  const auto check_reduction = [](const std::string& body, auto expected) {
    Program{.body = "setp.lt.u32 p, id, 70;" + body, .block = 128}.expect(100, expected);
  };
  check_reduction(
      "bar.red.popc.u32 x32, 0, p; bar.red.popc.u32 y32, 0, !p; mad.lo.u32 d32, x32, 100, y32;",
      [](uint32_t) { return 7030; });
  check_reduction("barrier.red.or.pred dp, 3, !p;", [](uint32_t) { return 1; });
  check_reduction("shr.u32 x32, id, 6; bar.red.and.pred dp, x32, 64, p;",
                  [](uint32_t id) { return id < 64; });
}

TEST(Locks, InsideAWarpEveryLaneGetsItsTurn) {
  for (const char* space : {"global", "shared"}) {
    Program{.body = fmt::format(R"(st.{0}.v2.u32 [lock], {{0, 0}}; bar.sync 0;
        SPIN: atom.{0}.cas.b32 x32, [lock], 0, 1; setp.ne.u32 p, x32, 0; @p bra SPIN;
        ld.volatile.{0}.u32 x32, [lock+4]; add.u32 x32, x32, 1; st.volatile.{0}.u32 [lock+4], x32;
        membar.gl; atom.{0}.exch.b32 _, [lock], 0;
        bar.sync 0; ld.volatile.{0}.u32 d32, [lock+4];)",
                                space),
            .module = fmt::format(".{} .align 8 .u32 lock[2];", space),
            .block = 64}
        .expect(64, [](uint32_t) { return 64; });
  }
}

TEST(Locks, LanesWaitForEachOtherInTurn) {
  Program{.body = R"(sub.u32 y32, 31, id;
      SPIN: ld.acquire.gpu.global.u32 d32, [turn]; setp.ne.u32 p, d32, y32; @p bra SPIN;
      add.u32 y32, y32, 1; st.release.gpu.global.u32 [turn], y32;)",
          .module = ".global .u32 turn;"}
      .expect(32, [](uint32_t id) { return 31 - id; });
}

TEST(Locks, WhatWasSeenMayPassThroughMemory) {
  Program{.body = R"(.local .u32 seen; sub.u32 y32, 31, id;
      SPIN: ld.volatile.global.u32 x32, [turn]; st.local.u32 [seen], x32;
      ld.local.u32 d32, [seen]; setp.ne.u32 p, d32, y32; @p bra SPIN;
      red.global.add.u32 [turn], 1;)",
          .module = ".global .u32 turn;"}
      .expect(32, [](uint32_t id) { return 31 - id; });
}

TEST(OldCode, AWarpStaysInStepWithoutBeingTold) {
  Program{R"(.shared .u32 sums[32]; mov.u32 x32, sums; mad.lo.u32 x32, id, 4, x32;
      mov.u32 d32, id; st.volatile.shared.u32 [x32], d32; mov.u32 b32, 1;
      AGAIN: setp.lt.u32 p, id, b32; @p bra SKIP;
      mad.lo.u32 y32, b32, -4, x32; ld.volatile.shared.u32 y32, [y32]; add.u32 d32, d32, y32;
      st.volatile.shared.u32 [x32], d32;
      SKIP: shl.b32 b32, b32, 1; setp.lt.u32 p, b32, 32; @p bra AGAIN;)"}
      .expect(32, [](uint32_t id) { return id * (id + 1) / 2; });
}

TEST(OldCode, LanesWaitOutALongLoopThatOnlyLooksLikePolling) {
  Program{R"(.shared .u32 cell; mul.lo.u32 x32, id, 9;
      AGAIN: ld.volatile.shared.u32 y32, [cell]; st.volatile.shared.u32 [cell], y32;
      atom.shared.add.u32 y32, [cell], y32;
      sub.u32 x32, x32, 1; setp.gt.s32 p, x32, 0; @p bra AGAIN;
      activemask.b32 d32;)"}
      .expect(32, [](uint32_t) { return 0xffffffff; });
}

TEST(SpecialRegisters, DescribeTheLaneAndTheLaunch) {
  Program{"mov.u32 d32, %lanemask_le;"}.expect(32, [](uint32_t id) { return (2ULL << id) - 1; });
  Program{"mov.v4.u32 {x32, _, y32, d32}, %ntid; mad.lo.u32 d32, x32, y32, d32;"}.expect(
      1, [](uint32_t) { return 32; });
  Program{"mov.u32 d32, %lanemask_gt;"}.expect(32, [](uint32_t id) { return ~1U << id; });
  Program{"mad.lo.u32 d32, %nctaid.x, WARP_SZ, %laneid;"}.expect(
      70, [](uint32_t id) { return 96 + id % 32; });
  Program{"mov.u32 x32, %envreg1; or.b32 x32, x32, %envreg2; add.u32 d32, x32, %nwarpid;"}.expect(
      1, [](uint32_t) { return 64; });
  Program{"mov.u64 x64, %clock64; mov.u64 y64, %clock64; setp.gt.u64 dp, y64, x64;"}.expect(
      1, [](uint32_t) { return 1; });
}

}  // namespace
}  // namespace smx::test
