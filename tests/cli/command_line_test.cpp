// The smx command where no nvcc is needed: options, assembly files, the summary and bad input.
#include <unistd.h>

#include "arch/host/files.h"
#include "cli/nvcc.h"
#include "runtime/report.h"
#include "tests/cli/command_test.h"
#include "toolchain/assembly/spelling.h"

namespace smx::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

using CommandLine = CommandTest;

const std::string kSaxpy = kKernelSources + "saxpy.s";

TEST_F(CommandLine, GivesItsVersionAndHelp) {
  EXPECT_THAT(smx({"--version"}).out, ContainsRegex("^smx [0-9]+\\.[0-9]+\\.[0-9]+\n$"));
  EXPECT_THAT(smx({"--help"}).out, AllOf(HasSubstr("disasm"), HasSubstr("sm.count=15")));
  EXPECT_THAT(smx({"run", "--help"}).out, AllOf(HasSubstr("--max-cycles"), HasSubstr("k20")));
}

TEST_F(CommandLine, RefusesBadOptionsBeforeTheRun) {
  write_file("other.cu", "precious");
  const std::pair<Command, std::string> cases[] = {
      {{"--model", "fast"}, "'fast' is not func, sc, rtl or cosim"},
      {{"--modle=sc"}, "--modle"},
      {{"--model", ""}, "--model"},
      {{"--gpu", "k99"}, "k99"},
      {{"--gpu", "absent.toml"}, "absent.toml"},
      {{"--set", "sm.cuont=1"}, "sm.cuont"},
      {{"--set", "sm.count=65"}, "sm.count"},
      {{"--set", "sm.count=0"}, "sm.count"},
      {{"--threads", "0"}, "--threads: '0'"},
      {{"--max-cycles", "-1"}, "--max-cycles: '-1'"},
      {{"--rtl-sms", "0"}, "--rtl-sms needs --model rtl or cosim"},
      {{"--model", "rtl", "--rtl-sms", "3-15"}, "'15' is not a whole number from 3 to 14"},
      {{"--model", "func", "--wave", "w.fst"}, "--wave needs --model sc, rtl or cosim"},
      {{"--model", "rtl", "--wave", "w.vcd"}, "does not end in .fst"},
      {{"--model", "rtl", "--wave", "absent/w.fst"}, "cannot write absent/w.fst"},
      {{"--stats", "absent/s.json"}, "cannot write absent/s.json"},
      {{"--stats", "."}, "cannot write ."},
      {{"--stats", "other.cu"}, "will not replace other.cu"},
  };
  for (auto [command, message] : cases) {
    command.insert(command.begin(), "run");
    command.push_back(kSaxpy);
    const Result result = smx(command);
    expect_refusal(result, message);
    EXPECT_EQ(result.out, "");
  }
  EXPECT_EQ(read_file("other.cu"), "precious");
}

TEST_F(CommandLine, RefusesWhatIsNotAProgram) {
  write_file("notes.txt", "text");
  write_file("cut", read_file(kSmx).substr(0, 5000));
  run({"chmod", "+x", "cut"});
  expect_refusal(smx({}), "give a command");
  expect_refusal(smx({"walk"}), "walk");
  expect_refusal(smx({"run"}), "PROGRAM is required");
  expect_refusal(smx({"run", "absent.s"}), "cannot read absent.s");
  expect_refusal(smx({"run", "absent.cu"}), "cannot read absent.cu");
  expect_refusal(smx({"run", "./absent"}), "cannot run ./absent");
  expect_refusal(smx({"run", "notes.txt"}),
                 "notes.txt is not a .cu file, a .s file or an executable");
  expect_refusal(smx({"run", "cut"}), "cut is damaged or cut short");
  expect_refusal(smx({"run", "true"}), "nothing was simulated");
  expect_refusal(smx({"run", kSaxpy, "--model", "func"}), "options go before it");
  expect_refusal(smx({"disasm", "notes.txt"}), "notes.txt is not a .cu, .ptx or .s file");
}

TEST_F(CommandLine, SaysHowToGetNvcc) {
  write_script("old", "echo 'Cuda compilation tools, release 11.8, V11.8.89'");
  expect_refusal(run({"env", "SMX_NVCC=./old", kSmx, "run", kKernelSources + "saxpy.cu"}),
                 "needs nvcc 12 or 13, and there is none (./old is version 11). Install");
}

TEST_F(CommandLine, FailsAnAssemblyFileThatGoesWrong) {
  const std::pair<std::string, std::string> cases[] = {
      {"NOP\nFROB\nEXIT", "k.s:2: unknown instruction 'FROB'"},
      {".buffer b s32 4 = 1, 2\n.expect b = 1, -3, 0, 9\nEXIT",
       "k.s:2: b[1] is 2 (0x2), not -3 (0xfffffffd); 2 of 4 values differ"},
      {".block 1025\nEXIT", "1025"},
      {"NOP\nLDG R0, [0x100]\nEXIT", "k.s:2"},
      {"spin: BRA spin", "1000"},
  };
  for (const char* model : {"func", "sc"}) {
    for (const auto& [text, message] : cases) {
      write_file("k.s", text);
      expect_refusal(
          smx({"run", "--model", model, "--max-cycles", "1000", "--stats", "s.json", "k.s"}),
          message);
      // Only a run that the user stopped has statistics.
      EXPECT_EQ(unlink("s.json") == 0, std::string(message).find("1000") != std::string::npos);
    }
  }
}

TEST_F(CommandLine, GivesAKernelItsConstantsAndParameters) {
  write_file("k.s", R"(.block 1
    .buffer out u32 2
    .constants u32 = 5, 6
    .param small u8 = 7
    .param out
    .expect out = 6, 7
    LDC.64 R0, c[0][out]
    MOV R2, c[2][4]
    LDC.U8 R3, c[0][small]
    STG.64 [R0], R2
    EXIT)");
  EXPECT_EQ(smx({"run", "--model=func", "k.s"}).out, "kernel values=2 PASS\n");
}

TEST_F(CommandLine, DisassemblesToTextThatRuns) {
  write_file("k.s",
             ".grid 3\nagain: IADD R0, R0, 0x100000\nISETP.NE P0, R0, 0\n@P0 BRA again\nEXIT");
  const Result listing = smx({"disasm", "k.s"});
  EXPECT_THAT(listing.out, HasSubstr("L0:\n  IADD R0, R0, c[1][0x0]"));
  write_file("listing.s", listing.out);
  EXPECT_EQ(smx({"run", "--model", "func", "listing.s"}).status, 0);
}

TEST(NvccArguments, AreAdaptedToHoldPtxAndShareTheRuntime) {
  EXPECT_THAT(adapt_nvcc_arguments({"-arch=sm_35", "-cudart", "static", "a.cu"}),
              ElementsAre("-arch=compute_75", "-cudart=shared", "-lineinfo", "a.cu"));
  EXPECT_THAT(
      adapt_nvcc_arguments({"-gencode", "arch=compute_90,code=sm_90", "-G",
                            "--generate-code=arch=compute_80,code=sm_80", "-Xcompiler", "-arch"}),
      ElementsAre("-arch=compute_80", "-cudart=shared", "-G", "-Xcompiler", "-arch"));
}

TEST(Summary, ShowsRatesAndStaysOnOneScreen) {
  Statistics statistics;
  statistics.timed = true;
  for (int i = 0; i < 5000; ++i) {
    KernelStatistics kernel;
    kernel.name = std::to_string(i % 50) + std::string(100, 'k');
    for (const CounterInfo& counter : kCounters) kernel.counters.*counter.member = 1'000'000;
    kernel.counters.stalls.fill(100'000);
    kernel.counters.warp_instructions = 3'000'000;
    kernel.counters.thread_instructions = 90'000'000;
    kernel.counters.dual_issues = 250'000;
    kernel.counters.l1_misses = 9'000'000;
    kernel.occupancy.limiter = Limiter::SharedMemory;
    statistics.add(kernel);
  }
  const std::string text =
      summary_text({"cosim", "SystemC and RTL in lock-step", Settings(), statistics});
  EXPECT_THAT(text,
              AllOf(HasSubstr("5,000 launches"), HasSubstr("3.00 warp, 90.0 thread"),
                    HasSubstr("25.0% of those dual issue"), HasSubstr("barrier 10.0%"),
                    HasSubstr("L1 10.0%"), HasSubstr("shared_memory"), HasSubstr("and 45 more")));
  EXPECT_LE(count_of(text, "\n"), 24) << text;
  for (const std::string_view line : split(text, "\n")) EXPECT_LE(line.size(), 80) << line;
}

}  // namespace
}  // namespace smx::test
