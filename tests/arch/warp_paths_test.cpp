// Which lanes of a warp run next, after each kind of control instruction.
#include "arch/warp_paths.h"

#include <gtest/gtest.h>

namespace smx {
namespace {

class Paths : public testing::Test {
 protected:
  Paths() { paths.start(0xf); }

  // Runs a control instruction at `pc`, and returns the next path's PC and lanes.
  std::pair<uint32_t, LaneMask> run(Opcode opcode, uint32_t pc, LaneMask guard = kAllLanes,
                                    int32_t distance = 0) {
    const auto outcome =
        paths.execute({.opcode = opcode, .immediate = distance}, pc, paths.active() & guard, a, b);
    arrived = outcome.arrives;
    return {outcome.pc, paths.active()};
  }
  static std::pair<uint32_t, LaneMask> path(uint32_t pc, LaneMask lanes) { return {pc, lanes}; }

  WarpPaths paths;
  Lanes a{};
  Lanes b{};
  bool arrived = false;
};

TEST_F(Paths, BothSidesOfABranchMeetAtTheJoin) {
  EXPECT_EQ(run(Opcode::Bra, 0, 0b0011, 5), path(1, 0b1100));
  EXPECT_EQ(run(Opcode::Bra, 4, kAllLanes, 6), path(5, 0b0011));
  EXPECT_EQ(run(Opcode::Join, 9), path(10, 0b1111));
}

TEST_F(Paths, LanesThatLeaveALoopWaitForTheRest) {
  EXPECT_EQ(run(Opcode::Bra, 5, 0b0111, -3), path(2, 0b0111));
  EXPECT_EQ(run(Opcode::Bra, 5, 0b0001, -3), path(2, 0b0001));
  EXPECT_EQ(run(Opcode::Bra, 5, 0, -3), path(6, 0b1111));
}

TEST_F(Paths, AnIndirectBranchRunsTheLowestTargetFirst) {
  a = {{30, 10, 20, 10}};
  EXPECT_EQ(run(Opcode::Brx, 0), path(10, 0b1010));
  EXPECT_EQ(run(Opcode::Exit, 10), path(20, 0b0100));
  EXPECT_EQ(paths.live(), 0b0101);
}

TEST_F(Paths, APollingPathGivesWayAtItsLastYield) {
  run(Opcode::Bra, 0, 0b0001, 9);
  for (unsigned i = 1; i < WarpPaths::kYieldPatience; ++i) {
    ASSERT_EQ(run(Opcode::Yield, 1), path(2, 0b1110));
  }
  EXPECT_EQ(run(Opcode::Yield, 1), path(9, 0b0001));
  EXPECT_EQ(run(Opcode::Exit, 9), path(2, 0b1110));
}

TEST_F(Paths, AWarpArrivesWhenItsLastLiveLaneDoes) {
  a.fill(64);
  b.fill(3);
  run(Opcode::Bra, 0, 0b0001, 9);
  EXPECT_EQ(run(Opcode::Bar, 1), path(9, 0b0001));
  EXPECT_FALSE(arrived);
  EXPECT_EQ(run(Opcode::Exit, 9), path(2, 0b1110));
  EXPECT_TRUE(arrived);
  EXPECT_EQ(paths.arrival().barrier, 3);
  EXPECT_EQ(paths.arrival().warps, 2);
}

TEST_F(Paths, WarpSyncHoldsLanesForThoseInItsMask) {
  b.fill(0b1111);
  run(Opcode::Bra, 0, 0b0001, 9);
  EXPECT_EQ(run(Opcode::WarpSync, 1), path(9, 0b0001));
  EXPECT_EQ(run(Opcode::WarpSync, 9), path(2, 0b1110));
}

TEST_F(Paths, LanesThatWaitForEachOtherLeaveNoPath) {
  b.fill(0b1111);
  run(Opcode::Bra, 0, 0b0001, 9);
  run(Opcode::WarpSync, 1);
  EXPECT_EQ(run(Opcode::Bar, 9).second, 0);
  EXPECT_EQ(paths.live(), 0b1111);
}

}  // namespace
}  // namespace smx
