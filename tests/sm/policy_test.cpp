// What each scheduling policy and the request buffer do on a whole SM with one scheduler.
#include <algorithm>

#include "tests/sm/bench.h"

namespace smx::test {
namespace {

using testing::ElementsAre;

class PolicyBench : public Bench {
 public:
  explicit PolicyBench(const Overrides& overrides)
      : Bench(on_small_sm(overrides), "libsmx_rtl_small.so",
              [this](std::unique_ptr<SmModel> sm, const Settings& /*settings*/) {
                return std::make_unique<Watcher>(std::move(sm), *this);
              }) {}

  // The warps of the instructions with this opcode.
  Numbers warps_of(Opcode opcode) const {
    Numbers warps;
    for (const IssuedInstruction& one : issued(opcode)) warps.push_back(one.warp);
    return warps;
  }

  // The warps of the load/store unit's events of one kind.
  Numbers warps_of(MemoryEvent event) const {
    Numbers warps;
    for (const Seen& one : seen) {
      if (one.event == event) warps.push_back(one.warp);
    }
    return warps;
  }

  struct Seen {
    MemoryEvent event;
    unsigned warp;
    uint32_t pc;
    bool operator==(const Seen&) const = default;
  };
  std::vector<Seen> seen;

 private:
  class Watcher final : public SmModel {
   public:
    Watcher(std::unique_ptr<SmModel> sm, PolicyBench& bench) : sm_(std::move(sm)), bench_(bench) {}

    const SmOutputs& step(const SmInputs& inputs) override {
      const SmOutputs& out = sm_->step(inputs);
      if (out.memory_event != MemoryEvent::None)
        bench_.seen.push_back({out.memory_event, out.memory_warp, out.memory_pc});
      return out;
    }
    void reset() override { sm_->reset(); }
    void watch_writes() override { sm_->watch_writes(); }

   private:
    std::unique_ptr<SmModel> sm_;
    PolicyBench& bench_;
  };

  static Overrides on_small_sm(const Overrides& overrides) {
    Overrides all = small_sm();
    all.insert(all.end(), {"l1.cache_global=true", "scheduler.dual_issue=false"});
    all.insert(all.end(), overrides.begin(), overrides.end());
    return all;
  }
};

// R0 is the warp, and R2 points into `data`: these many bytes further for each lane and warp.
std::string strided(unsigned threads, unsigned lane_bytes, unsigned warp_bytes,
                    const std::string& code) {
  return fmt::format(R"(
    .block {}
    .buffer data u32 32768 = range(0, 1)
    .buffer out u32 256
    .param data
    .param out
    S2R R0, SR_TID.X
    SHR R0, R0, 5
    S2R R1, SR_LANEID
    IMAD R1, R1, {}
    IMAD R1, R0, {}, R1
    IADD.CC R2, R1, c[0][data]
    IADD.X R3, RZ, c[0][data+4]
    {}
    EXIT)",
                     threads, lane_bytes, warp_bytes, code);
}

// The sectors that loads read, which the upload has left in L2.
uint64_t sectors_read(const AssemblyRun& run) { return run.kernel.counters.l2_read_hits; }

TEST(Policy, AWarpLimitLetsTheNextWarpInWhenOneEndsOrWaitsAtABarrier) {
  PolicyBench bench({"scheduler.policy=swl", "scheduler.warp_limit=2"});
  bench.run(".block 128\nFADD R0, R0, R0\nFADD R0, R0, R0\nBAR 0\nEXIT");
  EXPECT_THAT(bench.warps_of(Opcode::Fadd), ElementsAre(0, 1, 0, 1, 2, 3, 2, 3));
  // Warp 0 arrives 6 cycles after its BAR, and warp 1 has the ALU for one more.
  EXPECT_EQ(bench.issued(Opcode::Fadd).at(4).cycle, bench.issued(Opcode::Bar).front().cycle + 7);
}

// The ALU takes a warp in four cycles, so whoever is favoured keeps it.
TEST(Policy, TwoLevelRunsOneGroupUpToItsLoads) {
  PolicyBench bench({"scheduler.policy=two_level", "scheduler.group_warps=2"});
  bench.run(strided(128, 4, 128, "BAR 0\nNOP\nNOP\nLDG R4, [R2]\nMOV R5, R4"));
  const Numbers warps = bench.warps_of(Opcode::Nop);
  const uint64_t a = warps.at(0), b = a ^ 1, c = warps.at(4), d = c ^ 1;
  EXPECT_THAT(warps, ElementsAre(a, b, a, b, c, d, c, d));
  EXPECT_NE(a / 2, c / 2);
}

// Warp 0 loads five lines of one set, and the first again, while warp 1 is at the barrier. So the
// cutoff is 100 when its score is set, and 200 when warp 1 would load.
TEST(Policy, CcwsHoldsALoadUntilTheLosersScoreIsBelowTheCutoff) {
  PolicyBench bench({"scheduler.policy=ccws", "ccws.throttle=255"});
  bench.run(strided(64, 4, 128, R"(
    ISETP.NE P0, R0, 0
    @P0 BRA second
    LDG R4, [R2]
    LDG R4, [R2+4096]
    LDG R4, [R2+8192]
    LDG R4, [R2+12288]
    LDG R4, [R2+16384]
    LDG R4, [R2]
    MOV R5, R4
    BAR 0
    .repeat 30
    FADD R6, R6, R6
    .end
    EXIT
  second:
    BAR 0
    LDG R4, [R2])"));
  const auto loads = bench.issued(Opcode::Ldg);
  const uint64_t lookup = loads.at(5).cycle + 6;
  const unsigned score = 255 * 100 / (1 + 2 * 9 + 6 + 1);  // The count starts at 1.
  EXPECT_EQ(loads.at(6).cycle, lookup + score - 199);
}

// Three warps read the same 32 lines, one after another. The first fetches a sector of each, the
// second finds them shared and fetches them whole, and the third hits.
TEST(Policy, MrpGivesLinesToScatteredLoadsOnceTheyAreShared) {
  PolicyBench bench({"scheduler.policy=mrp"});
  const AssemblyRun run = bench.run(strided(96, 128, 0, R"(
    MOV R6, 0
  turn:
    ISETP.EQ P0, R0, R6
    @P0 LDG R4, [R2]
    MOV R5, R4
    BAR 0
    IADD R6, R6, 1
    ISETP.LT P1, R6, 3
    @P1 BRA turn)"));
  EXPECT_EQ(sectors_read(run), 32 + 32 * 4);
  EXPECT_EQ(bench.warps_of(MemoryEvent::L1Hit), Numbers(32, 2));
}

// After their first loads, each warp has a footprint of 32 lines.
TEST(Policy, MrpLetsOnlyTheOldestWarpsLoadUnsharedLines) {
  PolicyBench bench({"scheduler.policy=mrp", "mrp.lines=64"});
  bench.run(strided(96, 128, 4096, "LDG R4, [R2]\nMOV R5, R4\nBAR 0\nLDG R4, [R2]\nMOV R5, R4"));
  EXPECT_EQ(bench.warps_of(Opcode::Ldg).back(), 2);
  EXPECT_EQ(bench.issued(Opcode::Ldg).back().cycle, bench.issued(Opcode::Exit).front().cycle + 6);
}

// Eight lines fall in a set of four ways.
TEST(L1Bypass, AMissWithNoLineToReplaceFetchesOnlyItsSector) {
  PolicyBench bench({});
  EXPECT_EQ(sectors_read(bench.run(strided(8, 4096, 0, "LDG R4, [R2]"))), 4 * 4 + 4);
}

TEST(L1Bypass, WithoutItTheMissWaits) {
  using enum MemoryEvent;
  PolicyBench bench({"l1.bypass=false"});
  EXPECT_EQ(sectors_read(bench.run(strided(8, 4096, 0, "LDG R4, [R2]"))), 8 * 4);
  const uint32_t pc = bench.seen.at(0).pc;
  EXPECT_THAT(std::span(bench.seen).subspan(3, 2),
              ElementsAre(PolicyBench::Seen{L1Miss, 0, pc}, PolicyBench::Seen{Fill, 0, pc}));
}

// A hit takes eight cycles, so requests pile up in the buffer. All lines are loaded first.
const Overrides kSlowL1{"mrpb.enabled=true", "mrpb.entries=32", "l1.cycle_bytes=16"};

// Warp 1 leads by a cycle or so, and then waits for all of warp 0's requests.
TEST(RequestBuffer, TheLowestWarpsRequestsGoFirst) {
  PolicyBench bench(kSlowL1);
  bench.run(strided(64, 128, 4096, R"(
    LDG R4, [R2]
    ISETP.NE P0, R0, 0
    MOV R5, R4
    BAR 0
    @P0 BRA load
    NOP
    NOP
  load:
    LDG R4, [R2])"));
  // Warp 1's requests take 32 cycles to enter, in which four of them leave.
  Numbers expected(4, 1);
  expected.insert(expected.end(), 32, 0);
  expected.insert(expected.end(), 28, 1);
  EXPECT_EQ(bench.warps_of(MemoryEvent::L1Hit), expected);
}

// Warp 1's load has not been served when it reaches the barrier, and warp 0 then overwrites the
// last of its words. A store to another line need not wait.
TEST(RequestBuffer, NoStoreOvertakesALoadOfItsLine) {
  PolicyBench bench(kSlowL1);
  bench.run(strided(64, 128, 0, R"(
    .expect out = range(0, 32, 32)
    ISETP.NE P0, R0, 0
    SHR R6, R1, 5
    IADD.CC R6, R6, c[0][out]
    IADD.X R7, RZ, c[0][out+4]
    MOV R8, c[0][data]
    MOV R9, c[0][data+4]
    @P0 LDG R4, [R2]
    MOV R5, R4
    BAR 0
    @P0 LDG R4, [R2]
    BAR 0
    @!P0 STG [R8+8192], RZ
    @!P0 STG [R8+3968], RZ
    @P0 STG [R6], R4)"));
  const auto is_store = [](const auto& one) { return one.event == MemoryEvent::Store; };
  const auto is_hit = [](const auto& one) { return one.event == MemoryEvent::L1Hit; };
  const auto first = std::ranges::find_if(bench.seen, is_store);
  const auto second = std::find_if(first + 1, bench.seen.end(), is_store);
  EXPECT_LT(std::count_if(bench.seen.begin(), first, is_hit), 16);
  EXPECT_EQ(std::count_if(bench.seen.begin(), second, is_hit), 32);
}

}  // namespace
}  // namespace smx::test
