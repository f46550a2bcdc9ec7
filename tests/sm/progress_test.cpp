// Under every policy, warps that wait for each other get there, and with the same results.
#include "sc_models/chip/chip.h"
#include "sc_models/sm/sm.h"
#include "tests/sm/policies.h"

namespace smx::test {
namespace {

// Two blocks of three warps. Each warp first loses lines of its own, which sets the throttles
// going. Then lane 0 goes on alone with R0 = its warp, R1 = its block and R2 = `out`. THRASH is a
// load that a throttle would hold back.
std::string after_thrashing(const std::string& expected, std::string code) {
  const std::string thrash = "LDG R12, [R10]\nMOV R13, R12";
  for (size_t at; (at = code.find("THRASH")) != std::string::npos;) code.replace(at, 6, thrash);
  return fmt::format(R"(
    .grid 2
    .block 96
    .shared 256
    .buffer data u32 8192
    .buffer out u32 4
    .param data
    .param out
    .expect out = {}
    S2R R0, SR_TID.X
    SHR R0, R0, 5
    S2R R1, SR_CTAID.X
    S2R R4, SR_LANEID
    IMIN R5, R4, 5
    IMAD R6, R1, 3, R0
    IMAD R5, R5, 32, R6
    ISCADD.CC R10, R5, c[0][data], 7
    IADD.X R11, RZ, c[0][data+4]
    MOV R2, c[0][out]
    MOV R3, c[0][out+4]
    STS [0], RZ
    {}
    LDG R12, [R10+4096]
    LDG R12, [R10]
    BAR 0
    ISETP.NE P0, R4, 0
    @P0 EXIT
    {}
    EXIT)",
                     expected, thrash, code);
}

const std::string kGlobalLock = after_thrashing("0, 6", R"(
    MOV R4, 1
    MOV R5, 0
  spin:
    YIELD
    CAS R6, [R2], R4
    ISETP.NE P0, R6, 0
    @P0 BRA spin
    THRASH
    LDG.CG R6, [R2+4]
    IADD R6, R6, 1
    STG [R2+4], R6
    MEMBAR
    STG [R2], RZ)");

const std::string kSharedLock = after_thrashing("3, 3", R"(
  spin:
    LDSLK R4, P0, [0]
    @!P0 BRA spin
    THRASH
    IADD R4, R4, 1
    STSUL [0], R4
    BAR 1
    LDS R4, [0]
    IMAD.WIDE R2, R1, 4, R2
    STG [R2], R4)");

// Each warp waits until all the younger ones have had their turn.
std::string relay(const char* yield) {
  return after_thrashing("6", fmt::format(R"(
  spin:
    {}
    LDG.CG R4, [R2]
    IADD R5, R4, R6
    ISETP.NE P0, R5, 5
    @P0 BRA spin
    THRASH
    IADD R4, R4, 1
    STG [R2], R4)",
                                          yield));
}

// Warp 2 hands 3, 2 and 1 to warp 0, through one word and two barriers. Warp 1 waits for the end.
const std::string kNamedBarriers = after_thrashing("6, 6", R"(
    MOV R4, 3
    MOV R5, 64
    MOV R7, 0
    ISETP.EQ P0, R0, 1
    ISETP.EQ P1, R0, 2
    @P0 BRA end
    @P1 BRA produce
  consume:
    BAR 1, R5
    LDS R6, [0]
    IADD R7, R7, R6
    BAR.ARRIVE 2, R5
    ISETP.NE P0, R6, 1
    @P0 BRA consume
    IMAD.WIDE R2, R1, 4, R2
    STG [R2], R7
    BRA end
  produce:
    THRASH
    STS [0], R4
    BAR.ARRIVE 1, R5
    BAR 2, R5
    IADD R4, R4, -1
    ISETP.NE P0, R4, 0
    @P0 BRA produce
  end:
    BAR 3)");

// The scheduler's patience is longer than any of these takes.
TEST_P(EveryPolicy, LocksFlagsAndBarriersWork) {
  Bench bench(GetParam().on_small_sm({"scheduler.patience=65535"}), "libsmx_rtl_small.so");
  for (const std::string& program : {kGlobalLock, kSharedLock, relay("YIELD"), kNamedBarriers})
    EXPECT_LT(bench.run(program).kernel.counters.cycles, 40'000) << program;
}

TEST_P(EveryPolicy, AWarpThatSpinsWithoutYieldingStarvesNoOther) {
  Bench bench(GetParam().on_small_sm({"scheduler.patience=100"}), "libsmx_rtl_small.so");
  EXPECT_LT(bench.run(relay("NOP")).kernel.counters.cycles, 40'000);
}

TEST_P(EveryPolicy, GivesTheSameCyclesIfTheSmNeverRests) {
  const Settings settings =
      load_settings("k40", GetParam().on_small_sm({"sm.count=1", "crossbar.latency=300"}));
  const auto start = [] { sc_core::sc_start(); };
  Chip resting("resting", settings, {}, make_systemc_sm, start);
  Chip awake("awake", settings, {}, make_systemc_sm, start, {.sleep = false});
  for (const std::string& program : {kGlobalLock, kNamedBarriers})
    EXPECT_EQ(run_assembly(resting, program).kernel.counters,
              run_assembly(awake, program).kernel.counters);
}

INSTANTIATE_TEST_SUITE_P(Policy, EveryPolicy, testing::ValuesIn(kPolicyCases));

}  // namespace
}  // namespace smx::test
