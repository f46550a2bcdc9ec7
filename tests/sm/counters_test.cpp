// Every counter and every stall reason, each with a value worked out from the manual.
#include <map>

#include "tests/sm/bench.h"

namespace smx::test {
namespace {

struct Experiment {
  const char* name;
  Overrides settings;
  std::string program;
  std::map<std::string, uint64_t> expected;  // A stall's key starts with "stall.".
};

void PrintTo(const Experiment& experiment, std::ostream* out) { *out << experiment.name; }

std::map<std::string, uint64_t> by_key(const Counters& counters) {
  std::map<std::string, uint64_t> values;
  for (const CounterInfo& counter : kCounters)
    values[std::string(counter.key)] = counters.*counter.member;
  for (size_t i = 0; i < kStalls.size(); ++i)
    values[fmt::format("stall.{}", kStalls[i].key)] = counters.stalls[i];
  return values;
}

// A chip on which any read is answered in 2 * 10 + 5 + 50 = 75 cycles.
const Overrides kEvenChip{"crossbar.latency=10", "crossbar.bytes=128", "l2.enabled=false",
                          "l2.latency=5",        "dram.latency=50",    "dram.rate_mts=100000",
                          "dram.channels=1",     "dram.activate=0",    "dram.precharge=0",
                          "dram.row_cycle=0",    "dram.row_gap=0"};
const Overrides kSingleIssue{"scheduler.dual_issue=false"};

// R2 points `stride` bytes further into a buffer in each lane.
std::string with_pointer(unsigned stride, const std::string& code) {
  return fmt::format(
      ".buffer data u32 64\n.param data\nS2R R0, SR_LANEID\nIMAD R1, R0, {}\n"
      "IADD.CC R2, R1, c[0][data]\nIADD.X R3, RZ, c[0][data+4]\n{}\nEXIT",
      stride, code);
}

const std::vector<Experiment> kExperiments{
    // Three blocks of two warps, with 40 threads. The second instruction runs in no lane.
    {"Instructions",
     {},
     ".grid 3\n.block 40\nNOP\n@!PT NOP\nEXIT",
     {{"blocks", 3}, {"warp_instructions", 3 * 2 * 3}, {"thread_instructions", 3 * 40 * 2}}},

    // Two warps, resident from cycles 1 and 2, miss on one line of code. Its four requests leave in
    // cycles 2 to 5, and the last reply comes in 80 and is written in 81. The warps wake in 82,
    // fetch
    // in 83 and 84, issue EXIT in 84, resolve it by 89 and leave in 90. The grid starts in cycle
    // -1,
    // and the block and the news of its end each cross the crossbar.
    {"TheShortestKernel",
     kEvenChip,
     ".block 64\nEXIT",
     {{"cycles", 10 + 1 + 90 + 10},
      {"issue_slots", 4 * 111},
      {"active_sm_cycles", 90},
      {"resident_warp_cycles", 90 + 89},
      {"stall.idle", 4 * 111 - 90 - 89},
      {"stall.fetch", 83 + 82},
      {"stall.branch", 2 * 5},
      {"stall.drain", 2},
      {"instruction_misses", 2},
      {"instruction_hits", 2 * 2},
      {"dram_row_misses", 1},
      {"dram_row_hits", 3}}},

    {"Pairs",
     {},
     "FADD R0, R1, R4\nDADD R8, R10, R12\nMUFU.RCP R2, R3\nEXIT",
     {{"issued_slots", 2}, {"dual_issues", 2}}},

    // R5, R7 and R13 lie in one bank. A result takes 9 cycles, and the SFU takes a warp in 4.
    {"RegisterBanks",
     kSingleIssue,
     "FFMA R20, R5, R7, R13\nEXIT",
     {{"register_bank_conflicts", 1}, {"stall.register_bank", 2}}},
    {"AChain",
     kSingleIssue,
     ".repeat 3\nFADD R0, R0, R1\n.end\nEXIT",
     {{"stall.dependency", 2 * 8}}},
    {"ABusyUnit",
     kSingleIssue,
     "MUFU.RCP R0, R4\nMUFU.RCP R1, R4\nMUFU.RCP R2, R4\nEXIT",
     {{"stall.unit_busy", 2 * 3}}},

    // Warps 0 and 4 share a scheduler. The second is ready two cycles after the first, and is held
    // while that waits for its result, and while its EXIT resolves.
    {"AWarpLimit",
     {"scheduler.dual_issue=false", "scheduler.policy=swl", "scheduler.warp_limit=1"},
     ".block 160\nFADD R0, R0, R1\nFADD R0, R0, R1\nEXIT",
     {{"stall.policy", 7 + 5}}},

    // One warp is at the barrier 7 cycles after the branch, and the other 6 + 10.
    {"ABarrier",
     kSingleIssue,
     ".block 64\nS2R R0, SR_TID.X\nISETP.LT P0, R0, 32\n@P0 BRA wait\n.repeat 10\nNOP\n.end\n"
     "wait: BAR 0\nEXIT",
     {{"stall.barrier", 6 + 10 - 7}}},

    // After the miss in cycle 0, requests leave in 1 and 2. The last reply is written in 78, and
    // the
    // warp wakes in 79.
    {"AConstant",
     kEvenChip,
     "MOV R0, c[0][0]\nEXIT",
     {{"constant_misses", 1}, {"constant_hits", 1}, {"stall.constant", 80}}},

    {"ASharedLoad",
     kSingleIssue,
     ".shared 4\nLDS R0, [0]\nMOV R1, R0\nEXIT",
     {{"stall.memory", 25}}},
    // Three rows of one bank. The replays cost 34 and 14 cycles, one of which is each one's pass.
    {"ABankConflict",
     kSingleIssue,
     ".shared 1024\nS2R R0, SR_LANEID\nIMIN R0, R0, 2\nSHL R0, R0, 8\nLDS R1, [R0]\nMOV R2, "
     "R1\nEXIT",
     {{"shared_accesses", 1}, {"shared_bank_conflicts", 2}, {"stall.replay", 33 + 13}}},
    // The queue closes at 13 entries, and one leaves in cycles 6, 14, 22 and so on. So the 15th
    // store
    // waits a cycle, and each later one seven.
    {"AFullQueue",
     {"scheduler.dual_issue=false", "shared.cycle_bytes=16"},
     ".shared 4\n.repeat 20\nSTS [0], RZ\n.end\nEXIT",
     {{"stall.memory_queue", 1 + 5 * 7}}},

    // Four lines fill one set, and two of them become dirty. The next two lines evict those. A
    // store
    // that misses goes to L2.
    {"LocalMemory",
     {},
     ".local 1024\nLDL R0, [0]\nLDL R0, [128]\nLDL R0, [256]\nLDL R0, [384]\nLDL R0, [0]\n"
     "STL [0], R0\nSTL [128], R0\nLDL R0, [512]\nLDL R0, [640]\nSTL [768], R0\nEXIT",
     {{"l1_misses", 6},
      {"l1_hits", 1},
      {"local_stores", 2},
      {"l1_write_backs", 2},
      {"l2_write_misses", 4}}},
    {"TheReadOnlyCache",
     {},
     with_pointer(8, "LDG.NC R4, [R2]\nLDG.NC R4, [R2]\nLDG.NC R4, [R2]"),
     {{"readonly_misses", 2}, {"readonly_hits", 2 * 2}}},
    // Each access covers two lines, which the upload left in L2. 512 bytes of code and 256 of
    // constants come from DRAM.
    {"GlobalMemory",
     {},
     with_pointer(8, "LDG R4, [R2]\nSTG [R2], R4\nSTG [R2+4], R4\nATOM.ADD RZ, [R2], R4"),
     {{"uncached_loads", 2},
      {"global_stores", 2 * 2},
      {"global_atomics", 2},
      {"l2_read_hits", 8 + 8},
      {"l2_write_hits", 2 * 8},
      {"l2_read_misses", 16 + 8},
      {"dram_reads", 16 + 8}}},
    {"StoresWithoutL2", kEvenChip, with_pointer(4, "STG [R2], R0"), {{"dram_writes", 4}}}};

class CounterValues : public testing::TestWithParam<Experiment> {};

TEST_P(CounterValues, AreAsWorkedOut) {
  Bench bench(GetParam().settings);
  const auto values = by_key(bench.run(GetParam().program).kernel.counters);
  for (const auto& [key, value] : GetParam().expected) EXPECT_EQ(values.at(key), value) << key;
}

INSTANTIATE_TEST_SUITE_P(Counters, CounterValues, testing::ValuesIn(kExperiments));

TEST(Counters, EachHasAnExperimentWithAValueAboveZero) {
  auto untested = by_key({});
  for (const Experiment& experiment : kExperiments) {
    for (const auto& [key, value] : experiment.expected) {
      if (value != 0) untested.erase(key);
    }
  }
  EXPECT_THAT(untested, testing::IsEmpty()) << "add an experiment to this file";
}

}  // namespace
}  // namespace smx::test
