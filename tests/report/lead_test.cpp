// The page's lead names what is wrong with a kernel, and does not once that is repaired.
#include <fmt/core.h>

#include "arch/host/files.h"
#include "tests/report/report_page.h"

namespace smx::test {
namespace {

using testing::HasSubstr;

struct Puzzle {
  const char* kernel;
  const char* cause;
  const char* line;
  const char* evidence;
};

constexpr std::array kSolutions{
    Puzzle{"puzzle_a", "bank_conflicts", "sum += tile[lane][column];", "128 bytes apart"},
    Puzzle{"puzzle_b", "uncoalesced_loads", "sum += own[column * step];", "takes 16 transactions"},
    Puzzle{"puzzle_c", "occupancy_registers", "at = next[at];", "registers, so an SM holds only"},
    Puzzle{"puzzle_d", "dependent_chain", "parts[term % kParts] *= base;", "need the result of"},
};

using Lead = CudaTest;

TEST_F(Lead, NamesEachPlantedFaultAndItsLineAndNotOnceItIsRepaired) {
  const Page slow = report_of({kPuzzles});
  const Page repaired = report_of({kPuzzles, "repaired"});
  for (const auto& [name, cause, line, evidence] : kSolutions) {
    const nlohmann::json& before = slow.summary["kernels"][slow.index_of(name)];
    const nlohmann::json& after = repaired.summary["kernels"][repaired.index_of(name)];
    const nlohmann::json& lead = before.at("findings").at(0);
    EXPECT_EQ(lead.at("cause"), cause) << name;
    EXPECT_EQ(lead.at("place").at("text"), line) << name;
    EXPECT_THAT(lead.at("evidence").dump(), HasSubstr(evidence));
    EXPECT_THAT(after.at("findings").dump(), testing::Not(HasSubstr(cause))) << name;
    EXPECT_GT(before["figures"].at("cycles").get<double>(),
              1.5 * after["figures"].at("cycles").get<double>())
        << name;
  }
  expect_lines_add_up(slow);
}

TEST_F(Lead, NamesThemOnFermiToo) {
  const Page page = report_of({"--gpu", "gtx480", kPuzzles});
  for (const Puzzle& puzzle : kSolutions)
    EXPECT_EQ(page.summary["kernels"][page.index_of(puzzle.kernel)]["findings"][0]["cause"],
              puzzle.cause);
  expect_lines_add_up(page);
}

using AssemblyLead = CommandTest;

// R0 is the thread's number, R3:R2 the address of its word, and the body runs 64 times.
std::string loop_of(const std::string& launch, const std::string& body, unsigned copies) {
  std::string text = launch + R"(
.buffer data u32 65536
.param data
  S2R R0, SR_TID.X
  ISCADD.CC R2, R0, c[0][data], 2
  IADD.X R3, RZ, c[0][data+4]
  LOP.AND R1, R0, 31
  ISETP.EQ P1, R1, 0
  MOV R1, 64
loop:
)";
  for (unsigned copy = 0; copy < copies; ++copy)
    text += fmt::format(fmt::runtime(body + "\n"), 8 + 2 * (copy % 16));
  return text + "  IADD R1, R1, -1\n  ISETP.GT P0, R1, 0\n  @P0 BRA loop\n  EXIT\n";
}

TEST_F(AssemblyLead, TellsOtherLimitsApart) {
  struct Case {
    const char* cause;
    const char* launch;
    const char* body;
    unsigned copies;
  };
  const char* const full = ".grid 1\n.block 1024";
  const char* const chase = "LDG R4, [R2]\nIADD R2, R2, R4";
  for (const auto& [cause, launch, body, copies] : std::vector<Case>{
           {"issue_rate", full, "FADD R{}, R4, 1", 32},
           {"fp64_rate", full, "DADD R{}, R4, 1", 32},
           {"sfu_rate", full, "MUFU.RCP R{}, R4", 16},
           {"slow_integer_rate", full, "IMAD R{}, R4, 3", 16},
           {"divergence", full, "@P1 FADD R{}, R4, 1", 32},
           {"load_store_rate", ".grid 1\n.block 1024\n.shared 4", "STS [RZ], R{}", 16},
           {"local_memory", ".grid 1\n.block 1024\n.local 4", "STL [RZ], R4\nLDL R{}, [RZ]", 2},
           {"atomics", ".grid 1\n.block 256", "ATOM.ADD R4, [R2], R0", 1},
           {"memory_latency", ".grid 2\n.block 1024", chase, 1},
           {"small_grid", ".grid 1\n.block 128", chase, 1},
           {"occupancy_block", ".grid 64\n.block 32", chase, 1},
           {"occupancy_shared", ".grid 8\n.block 256\n.shared 40000", chase, 1},
           {"uncoalesced_stores", ".grid 1\n.block 256",
            "SHL R4, R0, 7\nIADD R2, R4, c[0][data]\nSTG [R2], R0", 1},
           {"dependent_chain", ".grid 1\n.block 32", "FADD R4, R4, 1", 32}}) {
    std::string text = loop_of(launch, body, copies);
    if (body == chase) text.insert(text.find("loop:"), "  MOV R2, c[0][data]\n");  // One sector.
    write_file("k.s", text);
    const Page page = report_of({"--set", "sm.count=1", "k.s"});
    EXPECT_EQ(page.summary["kernels"][0]["findings"][0]["cause"], cause)
        << page.summary["kernels"][0]["causes"];
  }
}

}  // namespace
}  // namespace smx::test
