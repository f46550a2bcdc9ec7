// The chip with real SystemC SMs.
#include <gtest/gtest.h>

#include <numeric>

#include "sc_models/chip/chip.h"
#include "sc_models/sm/sm.h"
#include "tests/support/run_assembly.h"

namespace smx::test {
namespace {

std::unique_ptr<Chip> make_chip(const std::vector<std::string>& overrides, unsigned threads = 1,
                                Shortcuts shortcuts = {}) {
  return std::make_unique<Chip>(
      sc_core::sc_gen_unique_name("chip"), load_settings("k40", overrides),
      RunOptions{.threads = threads}, make_systemc_sm, [] { sc_core::sc_start(); }, shortcuts);
}

// Uses every kind of memory, and records the order in which its atomics took effect.
constexpr std::string_view kMixture = R"(
  .grid 14
  .block 512
  .shared 4096
  .local 64
  .buffer in u32 16384
  .buffer order u32 7168
  .param in
  .param order
  S2R R0, SR_TID.X
  S2R R1, SR_CTAID.X
  IMAD R1, R1, 512, R0
  MOV R4, c[0][in]
  MOV R5, c[0][in+4]
  IMAD.WIDE R2, R1, 8, R4
  LDG R6, [R2]
  LDG.NC R7, [R4+128]
  FFMA R8, R0, R2, R6
  SHL R9, R0, 3
  STS [R9], R7
  MOV R10, 0
  spill: LDL R11, [R10]
  STL [R10], R11
  LDL R11, [R10]
  IADD R10, R10, 4
  ISETP.LT P0, R10, 64
  @P0 BRA spill
  BAR 0
  LOP.AND R9, R0, 31
  SHL R9, R9, 7
  LDS R7, [R9]
  LDG.NC R7, [R4+128]
  MOV R8, 1
  ATOM.ADD R8, [R4], R8
  MOV R4, c[0][order]
  MOV R5, c[0][order+4]
  IMAD.WIDE R2, R1, 4, R4
  STG [R2], R8
  MEMBAR
  EXIT)";

TEST(WholeChip, NoShortcutOrThreadCountChangesAResultAndNoCounterIsDead) {
  const std::vector<std::string> small{"sm.count=3", "l2.slice_kb=4", "dram.latency=500",
                                       "host.launch_latency=0"};
  const std::unique_ptr<Chip> chips[] = {make_chip(small), make_chip(small, 2),
                                         make_chip(small, 1, {.sleep = false}),
                                         make_chip(small, 1, {.run_ahead = false})};
  for (int launch = 0; launch < 2; ++launch) {
    const AssemblyRun usual = run_assembly(*chips[0], kMixture);
    for (const auto& chip : std::span(chips).subspan(1)) {
      const AssemblyRun other = run_assembly(*chip, kMixture);
      EXPECT_EQ(other.kernel.counters, usual.kernel.counters) << chip->name();
      EXPECT_EQ(other.values("order"), usual.values("order")) << chip->name();
      EXPECT_EQ(chip->now(), chips[0]->now()) << chip->name();
    }
  }
  const Counters& total = chips[0]->statistics().total;
  for (const CounterInfo& counter : kCounters) EXPECT_NE(total.*counter.member, 0) << counter.key;
  EXPECT_EQ(total.issue_slots,
            std::accumulate(total.stalls.begin(), total.stalls.end(), total.issued_slots));
}

// Measured on a K40: 331 cycles from DRAM, and 188 from L2.
TEST(WholeChip, ADependentLoadTakesTheMeasuredTime) {
  const auto chip = make_chip({"l2.slice_kb=2"});
  // Each pass times a chain of one load and one add. The copy leaves only the buffer's end in L2.
  const auto times = run_assembly(*chip, R"(
    .block 1
    .buffer out u32 100000
    .param out
    MOV R2, c[0][out]
    MOV R3, c[0][out+4]
    MOV R4, R2
    MOV R5, R3
    MOV R9, 0
    again: ISETP.GT P1, R9, 0
    IADD R9, R9, 1
    IADD R10, R9, R9
    S2R R6, SR_CLOCKLO
    @P1 LDG R10, [R2+0x4000]
    @P1 IADD R10, R10, R6
    S2R R7, SR_CLOCKLO
    IADD R7, R7, -R6
    STG [R4], R7
    IADD R4, R4, 4
    ISETP.LT P0, R9, 3
    @P0 BRA again
    EXIT)")
                         .values("out");
  EXPECT_EQ(times[1] - times[2], 331 - 188);
  EXPECT_NEAR(times[2], 188, 12);
}

}  // namespace
}  // namespace smx::test
