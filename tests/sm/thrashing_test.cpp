// The policies that watch memory, on the whole SMX while its warps evict each other's lines.
#include "tests/sm/bench.h"

namespace smx::test {
namespace {

class Thrashing : public testing::TestWithParam<std::string> {};

// Each thread sums four words of a line of its own, and the lines are four times as many as L1's.
TEST_P(Thrashing, BothModelsAgreeAndTheSumsAreRight) {
  Bench bench({"scheduler.policy=" + GetParam(), "l1.cache_global=true", "l1.bypass=false",
               "scheduler.group_warps=2", "mrp.lines=40", "crossbar.latency=8"});
  const AssemblyRun run = bench.run(R"(
    .block 512
    .buffer in u32 16384 = range(0, 1)
    .buffer out u32 512
    .param in
    .param out
    .expect out = range(6, 128)
    S2R R0, SR_TID.X
    ISCADD.CC R2, R0, c[0][in], 7
    IADD.X R3, RZ, c[0][in+4]
    MOV R1, 0
    .repeat 4
    LDG R4, [R2]
    IADD R1, R1, R4
    IADD R2, R2, 4
    .end
    ISCADD.CC R2, R0, c[0][out], 2
    IADD.X R3, RZ, c[0][out+4]
    STG [R2], R1
    EXIT)");
  EXPECT_EQ(stalls(run, Stall::Policy) != 0, GetParam() != "two_level");
}

INSTANTIATE_TEST_SUITE_P(Policies, Thrashing, testing::Values("two_level", "ccws", "mrp"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace smx::test
