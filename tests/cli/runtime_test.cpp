// The libcudart stand-in, through the programs in programs/.
#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "arch/host/files.h"
#include "arch/settings.h"
#include "tests/cli/command_test.h"

namespace smx::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

using Runtime = CudaTest;

const std::string kApi = kBuiltTestPrograms + "api";
const std::string kMemories = kBuiltTestPrograms + "memories";
const std::string kCareless = kBuiltTestPrograms + "careless";

// A line of careless.cu, as messages name it.
std::string line_with(const std::string& code) {
  const std::string source = read_file(SMX_SOURCE_DIR "/tests/cli/programs/careless.cu");
  return fmt::format("careless.cu:{} ", count_of(source.substr(0, source.find(code)), "\n") + 1);
}

struct Group {
  std::string program;
  std::string name;
  std::string output{};
  friend std::ostream& operator<<(std::ostream& out, const Group& group) {
    return out << group.program << "_" << group.name;
  }
};

class Checks : public CudaTest, public testing::WithParamInterface<Group> {};
INSTANTIATE_TEST_SUITE_P(, Checks,
                         testing::ValuesIn(std::vector<Group>{{"api", "properties"},
                                                              {"api", "errors"},
                                                              {"api", "memory"},
                                                              {"api", "kernels"},
                                                              {"api", "events", "[0-9]+\n"},
                                                              {"api", "threads"},
                                                              {"memories", "pitched"},
                                                              {"memories", "host"},
                                                              {"memories", "polling"},
                                                              {"memories", "callbacks"},
                                                              {"memories", "textures"},
                                                              {"memories", "printing", "first\n.*"},
                                                              {"memories", "limits"},
                                                              {"kepler_era", "calls"},
                                                              {"kepler_era", "references"},
                                                              {"libraries", "thrust"},
                                                              {"libraries", "groups"}}));

TEST_P(Checks, HoldOnEveryModel) {
  for (const std::string model : {"func", "sc", "cosim"}) {
    if (model == "cosim" && GetParam().name == "thrust") continue;  // It takes too long.
    const Result result =
        smx({"run", "--model", model, kBuiltTestPrograms + GetParam().program, GetParam().name});
    EXPECT_EQ(result.status, 0) << model << "\n" << result.err;
    EXPECT_THAT(result.out, testing::MatchesRegex(GetParam().output)) << model;
  }
}

TEST_F(Runtime, PrintsWhatKernelsPrintWhenTheHostSynchronizes) {
  for (const char* model : {"func", "sc", "rtl"}) {
    EXPECT_EQ(smx({"run", "--model", model, kMemories, "printing"}).out,
              "first\n"
              "0|local0 |s|con| 2.50|c|10000000000|  7|1|%|%y\n"
              "-1|local1 |s|con| 2.50|c|10000000000|  7|1|%|%y\n"
              "10 arguments\n");
  }
}

TEST_F(Runtime, MarksARunInWhichAKernelWaitedForTheHost) {
  const auto statistics = [](const char* group) {
    EXPECT_EQ(smx({"run", "--stats", "s.json", kMemories, group}).status, 0);
    return json::parse(read_file("s.json"));
  };
  EXPECT_EQ(statistics("polling")["repeatable"], false);
  for (const char* group : {"host", "callbacks"}) {
    const json first = statistics(group);
    EXPECT_EQ(first["repeatable"], true);
    EXPECT_EQ(first, statistics(group));
  }
}

TEST_F(Runtime, WarnsOfTheFirstFewCallsThatFail) {
  const std::string messages = smx({"run", "--model", "func", kApi, "errors"}).err;
  EXPECT_THAT(messages, HasSubstr("smx: warning: cudaSetDevice: there is no device 1"));
  EXPECT_EQ(count_of(messages, "smx: warning: "), 5);
}

TEST_F(Runtime, EventsReadSimulatedTime) {
  const Result result = smx({"run", "--stats", "s.json", kApi, "events"});
  const uint64_t cycles = json::parse(read_file("s.json"))["total"]["cycles"];
  EXPECT_EQ(result.out,
            std::to_string(Settings().call_cycles + Settings().grid_gap + cycles) + "\n");
}

TEST_F(Runtime, FailsARunWhoseProgramIgnoresTheError) {
  const char* illegal = "cudaSuccess cudaErrorIllegalAddress\n";
  const struct {
    const char* what;
    std::string message;
    const char* program_sees;
  } cases[] = {
      {"overrun", line_with("void store"), illegal},
      {"overrun_then_reset", "past the end", "cudaSuccess cudaSuccess\n"},
      {"overrun_then_quit", "past the end", ""},
      {"misaligned", "aligned", "cudaSuccess cudaErrorMisalignedAddress\n"},
      {"trap", line_with("void trap"), "cudaSuccess cudaErrorLaunchFailure\n"},
      {"deadlock", "barrier", "cudaSuccess cudaErrorLaunchTimeout\n"},
      {"spin", "warp 0 waits in a loop, for memory to change",
       "cudaSuccess cudaErrorLaunchTimeout\n"},
      {"grid_barrier", "10 more blocks cannot start", "cudaSuccess cudaErrorLaunchTimeout\n"},
      {"assert", "block: [0,0,0], thread: [3,0,0] Assertion `threadIdx.x < 3` failed.",
       "cudaSuccess cudaErrorAssert\n"},
      {"bad_string", "1-byte read of global address 0x10,", illegal},
      {"heap_overrun", "past the end of the 16-byte allocation 'device malloc'", illegal},
      {"use_after_free", line_with("block[index]"), illegal},
      {"double_free", "thread (0,0,0): free of 0x", illegal},
      {"stack_overflow", "thread (0,0,0): stack overflow", illegal},
      {"null_atomic", line_with("atomicAdd(arrived"), illegal},
      {"host_pointer", "write of global address 0x7", illegal},
      {"unsupported_ptx", "wmma", "cudaErrorInvalidPtx cudaErrorInvalidPtx\n"},
      {"huge_block", "2048", "cudaErrorInvalidConfiguration cudaSuccess\n"},
      {"empty_grid", "store", "cudaErrorInvalidConfiguration cudaSuccess\n"},
      {"huge_shared", "shared", "cudaErrorInvalidValue cudaSuccess\n"},
      {"bad_stream", "the stream was never created",
       "cudaErrorInvalidResourceHandle cudaSuccess\n"},
      {"graph", "called cudaGraphCreate, which is not supported", ""},
      {"cooperative", "241 blocks that must all be resident",
       "cudaErrorCooperativeLaunchTooLarge cudaSuccess\n"},
      {"crash", "was ended by a signal: Aborted", ""},
  };
  for (const char* model : {"func", "sc"}) {
    for (const auto& [what, message, program_sees] : cases) {
      SCOPED_TRACE(std::string(model) + " " + what);
      const Result result = smx({"run", "--model", model, "--stats", "s.json", kCareless, what});
      expect_refusal(result, message);
      EXPECT_EQ(result.out, program_sees);
      EXPECT_NE(access("s.json", F_OK), 0);
    }
  }
  expect_refusal(run({kCareless, "overrun"}), "past the end");
}

TEST_F(Runtime, WarnsOfAReadOfSharedMemoryThatWasNeverWritten) {
  for (const char* model : {"func", "sc"}) {
    const Result result = smx({"run", "--model", model, kCareless, "read_unset"});
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.err, AllOf(HasSubstr(line_with("= words[threadIdx.x];")),
                                  HasSubstr("thread (5,0,0): 4-byte read at byte 20")));
  }
}

// Expects a kernel that was stopped to be shown, and its statistics to add up.
void expect_stopped(const Result& result, const std::string& why) {
  expect_refusal(result, why);
  EXPECT_THAT(result.err, AllOf(HasSubstr(line_with("for (;;) *count")),
                                HasSubstr("block (0,0,0), warp 0 runs")));
  EXPECT_EQ(result.out, "counting\n");
  const json kernel = json::parse(read_file("s.json"))["kernels"].back();
  EXPECT_EQ(kernel["finished"], false);
  EXPECT_GT(kernel["warp_instructions"], 100);
  if (kernel.contains("cycles")) expect_consistent(kernel);
}

TEST_F(Runtime, StopsAtTheLimitOrOnCtrlCAndLeavesStatistics) {
  for (const char* model : {"func", "sc", "cosim"}) {
    SCOPED_TRACE(model);
    const auto run_with = [model](Command rest) {
      rest.insert(rest.begin(), {"env", "--default-signal=INT", kSmx, "run", "--model", model,
                                 "--stats", "s.json"});
      return run(rest);
    };
    expect_stopped(run_with({"--max-cycles", "50000", kCareless, "endless"}), "limit of 50000");
    const Result in_kernel = run_with({kCareless, "interrupt_kernel"});
    expect_stopped(in_kernel, "was interrupted");
    EXPECT_EQ(in_kernel.status, 130);
    const Result in_host = run_with({kCareless, "interrupt_host"});
    expect_refusal(in_host, "interrupted while no kernel was running");
    EXPECT_EQ(in_host.status, 130);
    EXPECT_EQ(json::parse(read_file("s.json"))["kernels"].size(), 1);
  }
}

TEST_F(Runtime, LeavesAWholeWaveformAfterCtrlC) {
  const Result result = run({"env", "--default-signal=INT", kSmx, "run", "--wave", "w.fst",
                             kCareless, "interrupt_kernel"});
  expect_refusal(result, "was interrupted");
  const Result dump = run({"sh", "-c", "fst2vcd w.fst | grep -m 1000 -c '^#'"});
  EXPECT_EQ(dump.out, "1000\n") << dump.err;
}

TEST_F(Runtime, StopsAProgramThatPollsAfterAFault) {
  const Result result = smx({"run", kCareless, "overrun_then_poll"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("stopping the program"));
}

TEST_F(Runtime, KeepsTheProgramsStatusAndFinishesItsWork) {
  const Result result = smx({"run", "--stats", "s.json", kCareless, "move_and_leave", "--stats"});
  EXPECT_EQ(result.status, 42);
  EXPECT_THAT(result.err, AllOf(HasSubstr("1 launch"), HasSubstr("goes to the program")));
  EXPECT_EQ(json::parse(read_file("s.json"))["kernels"][0]["name"], "store");
}

TEST_F(Runtime, ReportsOnceOrSaysWhyNot) {
  EXPECT_EQ(count_of(smx({"run", kCareless, "fork"}).err, "No kernel was launched"), 1);
  const Result idle = smx({"run", kCareless, "no_calls"});
  EXPECT_EQ(idle.status, 0);
  EXPECT_THAT(idle.err, HasSubstr("nothing was simulated"));
  expect_refusal(smx({"run", "--stats", "s.json", kCareless, "no_calls"}), "nothing was simulated");
}

TEST_F(Runtime, PassesOnTheSplitAndTheBankMode) {
  ASSERT_EQ(smx({"run", "--stats", "s.json", kCareless, "banks"}).status, 0);
  const json kernels = json::parse(read_file("s.json"))["kernels"];
  EXPECT_EQ(kernels[0]["occupancy"]["shared_kb"], 48);
  EXPECT_EQ(kernels[1]["occupancy"]["shared_kb"], 16);
  EXPECT_EQ(kernels[0]["shared_bank_conflicts"], 2);
  EXPECT_EQ(kernels[1]["shared_bank_conflicts"], 0);
}

TEST_F(Runtime, HasEveryFunctionOfTheRealLibrary) {
  write_file("empty.c", "");
  // The linker, as nvcc drives it, says where the real one is.
  const std::string trace = run({nvcc(), "-cudart=shared", "-nodlink", "-shared", "-Xlinker",
                                 "--trace", "empty.c", "-o", "empty.so"})
                                .out;
  const size_t end = trace.find('\n', trace.find("/libcudart.so"));
  ASSERT_NE(end, std::string::npos) << trace;
  const size_t start = trace.rfind('\n', end - 1) + 1;
  std::istringstream symbols(
      run({"nm", "-D", "--defined-only", "-j", trace.substr(start, end - start)}).out);

  size_t checked = 0;
  for (std::string symbol; symbols >> symbol;) {
    const size_t mark = symbol.find("@@");
    if (mark == std::string::npos) continue;
    const std::string version = symbol.substr(mark + 2);
    void* ours = dlopen((SMX_BINARY_DIR "/lib/" + version).c_str(), RTLD_NOW);
    ASSERT_NE(ours, nullptr) << dlerror();
    EXPECT_NE(dlvsym(ours, symbol.substr(0, mark).c_str(), version.c_str()), nullptr) << symbol;
    ++checked;
  }
  EXPECT_GT(checked, 300);
}

}  // namespace
}  // namespace smx::test
