// Register banks and the units' rates, with 64 warps at work.
#include "tests/sm/bench.h"

namespace smx::test {
namespace {

// `line` has a {} for its destination, which goes round twenty registers or pairs.
double rate(Bench& bench, const std::string& line, Opcode opcode, unsigned width = 1) {
  std::string body;
  for (unsigned i = 0; i < 120; ++i) {
    body += fmt::format(fmt::runtime(line), 12 + width * (i % (20 / width))) + "\n";
  }
  bench.run(".grid 2\n.block 1024\n.shared 256\nMOV R11, 3\nagain:\nIADD R11, R11, -1\n" + body +
            "ISETP.NE P0, R11, 0\n@P0 BRA again\nEXIT");
  const double lanes = bench.lanes_per_cycle(opcode);
  fmt::print("{:7.2f} lanes a cycle: {}\n", lanes, line);
  return lanes;
}

void expect_within(double share, double got, double expected) {
  EXPECT_NEAR(got, expected, share * expected);
}

// The expected rates were measured on a K20m by Zhang et al., "Understanding the GPU
// Microarchitecture to Achieve Bare-Metal Performance Tuning", PPoPP 2017, tables 2 and 4.
TEST(RegisterFile, SingleIssueRatesAreWithinATenthOfKeplers) {
  Bench bench({"scheduler.dual_issue=false"});
  expect_within(0.1, rate(bench, "FFMA R{}, R4, R1, R0", Opcode::Ffma), 127.50);
  expect_within(0.1, rate(bench, "FFMA R{}, R2, R1, R0", Opcode::Ffma), 119.18);
  expect_within(0.1, rate(bench, "FFMA R{}, R9, R3, R1", Opcode::Ffma), 94.52);
  expect_within(0.1, rate(bench, "FMUL R{}, R1, R0", Opcode::Fmul), 127.50);
  expect_within(0.1, rate(bench, "FMUL R{}, R2, R0", Opcode::Fmul), 119.17);
}

TEST(Pairing, DualIssueRatesAreWithinATenthOfKeplers) {
  Bench bench;
  expect_within(0.1, rate(bench, "FFMA R{}, R4, R1, R0", Opcode::Ffma), 186.35);
  expect_within(0.1, rate(bench, "FMUL R{}, R1, R0", Opcode::Fmul), 186.35);
  expect_within(0.1, rate(bench, "FADD R{}, R1, R0", Opcode::Fadd), 186.50);
}

// The expected rates are those of NVIDIA's programming guide for compute capability 3.5.
TEST(ExecutionUnit, EachHasKeplersRate) {
  Bench bench;
  expect_within(0.05, rate(bench, "IADD R{}, R1, R0", Opcode::Iadd), 160);
  expect_within(0.05, rate(bench, "DFMA R{}, R0, R4, R2", Opcode::Dfma, 2), 64);
  expect_within(0.05, rate(bench, "SHL R{}, R1, 3", Opcode::Shl), 64);
  expect_within(0.05, rate(bench, "IMAD R{}, R4, R1, R0", Opcode::Imad), 32);
  expect_within(0.05, rate(bench, "MUFU.RSQ R{}, R1", Opcode::Mufu), 32);
  expect_within(0.05, rate(bench, "SHFL.BFLY R{}, PT, R1, 1, R0", Opcode::Shfl), 32);
  expect_within(0.05, rate(bench, "LDS R{}, [RZ]", Opcode::Lds), 32);
}

uint64_t bank_stalls(Bench& bench, const std::string& code) {
  return stalls(bench.run(code + "\nEXIT"), Stall::RegisterBank);
}

TEST(OperandCollector, EachFurtherRegisterInABankCostsACycle) {
  Bench bench({"scheduler.dual_issue=false"});
  EXPECT_EQ(bank_stalls(bench, "FFMA R20, R0, R1, R4"), 0);
  EXPECT_EQ(bank_stalls(bench, "FFMA R20, R0, R1, R2"), 1);
  EXPECT_EQ(bank_stalls(bench, "FFMA R20, R5, R7, R13"), 2);
  EXPECT_EQ(bank_stalls(bench, "FFMA R20, R5, R5, R5"), 0);  // One register is read once.
  EXPECT_EQ(bank_stalls(bench, "DFMA R20, R0, R2, R4"), 1);
  EXPECT_EQ(bench.run("FFMA R20, R5, R7, R13\nFFMA R21, R5, R5, R5\nEXIT")
                .kernel.counters.register_bank_conflicts,
            1);
}

TEST(OperandCollector, ReusesThePreviousInstructionsOperandsForARunOfSeven) {
  Bench bench({"scheduler.dual_issue=false"});
  std::string run;
  for (unsigned i = 0; i < 7; ++i) run += fmt::format("FFMA R{}, R0, R2, R8\n", 20 + i);
  EXPECT_EQ(bank_stalls(bench, run), 2);
  EXPECT_EQ(bank_stalls(bench, run + "FFMA R30, R0, R2, R8"), 4);
  // Reuse is by slot, and never of a register that has been overwritten.
  EXPECT_EQ(bank_stalls(bench, "FFMA R20, R0, R2, R8\nFFMA R21, R2, R8, R0"), 4);
  EXPECT_EQ(bank_stalls(bench, "FFMA R0, R0, R2, R8\nFFMA R21, R0, R10, R8"), 3);
}

}  // namespace
}  // namespace smx::test
