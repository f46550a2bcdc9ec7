// No point is lost or run twice, and none is used again after what decided it has changed.
#include <csignal>
#include <filesystem>

#include "arch/error.h"
#include "tests/sweep/sweep_test.h"

namespace smx::test {
namespace {

namespace fs = std::filesystem;

using SweepReuse = CommandTest;
using SweepOfCuda = CudaTest;

void expect_left(const Result& result, int points) {
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr(fmt::format(", {} left to run", points)));
}

void append_to(const std::string& path, const std::string& text) {
  write_file(path, read_file(path) + text);
}

std::string point_file(size_t index) {
  return "out/points/" + sweep_results()["points"][index].at("key").get<std::string>() + ".json";
}

// A process that nobody has waited for counts as gone.
bool is_gone(const std::string& pid_file) {
  try {
    const std::string status =
        read_file(fmt::format("/proc/{}/stat", std::stoi(read_file(pid_file))));
    return status.find(") Z") != std::string::npos;
  } catch (const Error&) {
    return true;
  }
}

TEST_F(GatedSweep, ResumesAfterEachKindOfSignal) {
  ASSERT_EQ(run(gated("1..4")).status, 0);
  const std::string whole = read_file("out/results.csv");
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    fs::remove_all("out");
    write_file("started", "");
    write_file("hold-3", "");
    Background sweep(gated("1..4", {"--jobs", "1"}));
    wait_until([] { return started() == "1 2 3"; });
    EXPECT_EQ(sweep.end(signal), 128 + signal);
    wait_until([] { return is_gone("pid-3"); });
    if (signal != SIGKILL) {
      EXPECT_THAT(sweep.output(), HasSubstr("stopped with 2 of 4 points kept"));
      EXPECT_EQ(point_fields("status"), "ok ok pending pending");
    }
    fs::remove("hold-3");
    expect_left(run(gated("1..4")), 2);
    EXPECT_EQ(started(), "1 2 3 3 4");
    EXPECT_EQ(read_file("out/results.csv"), whole);
  }
}

TEST_F(GatedSweep, RunsPointsAtOnceAndASecondSweepWaitsAndShares) {
  for (const char* name : {"hold-1", "hold-2", "hold-3"}) write_file(name, "");
  Background first(gated("1..3", {"--jobs", "3"}));
  wait_until([] { return started() == "1 2 3"; });
  Background second(gated("1..4"));
  wait_until(
      [&] { return second.output().find("waiting for another sweep") != std::string::npos; });
  for (const char* name : {"hold-1", "hold-2", "hold-3"}) fs::remove(name);
  EXPECT_EQ(first.end(), 0);
  EXPECT_EQ(second.end(), 0);
  EXPECT_EQ(started(), "1 2 3 4");
  EXPECT_EQ(point_fields("status"), "ok ok ok ok");
}

TEST_F(GatedSweep, AFailureOutlastsAnInterruptionAndIsTriedAgainOnceReported) {
  write_file("fail-1", "");
  write_file("hold-2", "");
  Background sweep(gated("1,2", {"--jobs", "1"}));
  wait_until([] { return started() == "1 2"; });
  sweep.end(SIGINT);
  fs::remove("fail-1");
  fs::remove("hold-2");
  expect_refusal(run(gated("1,2")), "1 of 2 points failed");
  EXPECT_EQ(point_fields("cause"), "exit status 3: no luck with 1 null");
  EXPECT_EQ(point_fields("speedup"), "null null");
  expect_left(run(gated("1,2")), 1);
  EXPECT_EQ(started(), "1 1 2 2");
  EXPECT_TRUE(fs::is_empty("out/logs"));
}

TEST_F(GatedSweep, APointThatHangsOrCrashesFails) {
  write_file("hold-1", "");
  expect_refusal(run(gated("1", {"--timeout", "1"})), "1 of 1 point failed");
  EXPECT_EQ(point_fields("cause"), "it ran past the timeout of 1 s");
  write_script("gated", "kill -SEGV $$");
  expect_refusal(run(gated("1")), "1 of 1 point failed");
  EXPECT_THAT(point_fields("cause"), HasSubstr("Segmentation fault"));
}

TEST_F(GatedSweep, AChangeDuringTheSweepStopsItAndKeepsNothingDoubtful) {
  write_file("data", "old");
  write_file("hold-2", "");
  const Command command = gated("1..3", {"--jobs", "1", "--input", "data"});
  Background sweep(command);
  wait_until([] { return started() == "1 2"; });
  write_file("data", "new");
  fs::remove("hold-2");
  EXPECT_EQ(sweep.end(), 1);
  EXPECT_THAT(sweep.output(), HasSubstr("/data changed during the sweep"));
  write_file("data", "old");
  expect_left(run(command), 2);
}

TEST_F(GatedSweep, AResultThatCannotBeWrittenStopsItAndLosesNoOther) {
  ASSERT_EQ(run(gated("1..3")).status, 0);
  const std::string second = point_file(1);
  fs::remove(second);
  fs::remove(point_file(2));
  write_file("started", "");
  write_file("hold-2", "");
  Background sweep(gated("1..3", {"--jobs", "1"}));
  wait_until([] { return started() == "2"; });
  fs::create_symlink("/dev/full", second);
  fs::remove("hold-2");
  EXPECT_EQ(sweep.end(), 1);
  EXPECT_THAT(sweep.output(), HasSubstr("No space left on device"));
  EXPECT_FALSE(fs::exists("out/results.csv"));
  fs::remove(second);
  expect_left(run(gated("1..3")), 2);
}

TEST_F(SweepReuse, OnlyADamagedPointIsRunAgain) {
  const Command words{kSaxpy, "--set", "sm.count=1..6"};
  expect_left(run_sweep(words), 6);
  const std::string whole = read_file("out/results.csv");
  const std::string text = read_file(point_file(0));
  write_file(point_file(1), "");
  write_file(point_file(2), read_file(point_file(2)).substr(0, text.size() / 2));
  write_file(point_file(3), std::string(text.size(), '\0'));
  write_file(point_file(4), text);
  write_file("out/results.csv", "torn");
  write_file("out/smx-sweep-folder", "form");
  expect_left(run_sweep(words), 4);
  EXPECT_EQ(read_file("out/results.csv"), whole);

  write_file("out/smx-sweep-folder", "format 2\n");
  expect_refusal(run_sweep(words), "reads only format 1");
  fs::remove("out/smx-sweep-folder");
  expect_refusal(run_sweep(words), "has files that are not a sweep's");
  EXPECT_EQ(read_file("out/results.csv"), whole);
}

TEST_F(SweepReuse, AChangeOfProgramSettingsOrSimulatorIsSeen) {
  fs::create_directories("copy/bin");
  fs::create_directories("copy/lib");
  fs::copy(kSmx, "copy/bin");
  for (const char* name : {"libcudart.so.12", "libcudart.so.13", "libcuda.so.1", "libsmx_rtl.so"})
    fs::copy(std::string(SMX_BINARY_DIR "/lib/") + name, "copy/lib");
  fs::copy(kSaxpy, "a.s");
  write_file("gpu.toml", "format = 1\n[sm]\ncount = 1\n");
  const auto sweep = [](Command options) {
    options.insert(options.begin(), {"copy/bin/smx", "sweep", "a.s", "--gpu", "gpu.toml"});
    return run(options);
  };
  expect_left(sweep({}), 1);
  append_to("gpu.toml", "# A comment changes no setting.\n");
  expect_left(sweep({"--set", "latency.alu=9,10"}), 1);
  for (const char* file : {"a.s", "copy/bin/smx", "copy/lib/libcudart.so.13"}) {
    const auto time = fs::last_write_time(file);
    append_to(file, "\n");
    fs::last_write_time(file, time);
    expect_left(sweep({}), 1);
    expect_left(sweep({}), 0);
  }
  append_to("gpu.toml", "blocks = 2\n");
  expect_left(sweep({}), 1);
  expect_left(sweep({"--max-cycles", "1000000"}), 1);
  expect_left(sweep({"--model", "rtl"}), 1);
  append_to("copy/lib/libsmx_rtl.so", "\n");
  expect_left(sweep({}), 0);
  expect_left(sweep({"--model", "rtl"}), 1);
}

TEST_F(SweepReuse, APolicyOfOnesOwnRunsAndAChangeToItsHeaderIsSeen) {
  write_file("pick.h", "#define PICK next_in_circle(view.ready, view.last)\n");
  write_file("own.cpp", R"(#include "pick.h"
#include "sc_models/sm/policy.h"
using namespace smx;
using namespace smx::sm;
struct Own : Policy {
  explicit Own(const Settings&) {}
  WarpMask pick(const View& view) override { return bit(PICK); }
};
SMX_POLICY(Own))");
  fs::create_directory("sweeps");
  write_file("sweeps/a.toml", fmt::format(R"(format = 1
programs = '{}'
set.sm.count = 1
set.scheduler.policy = ["lrr", "../own.cpp"])",
                                          kSaxpy));
  expect_left(run_sweep({"sweeps/a.toml"}), 2);
  EXPECT_EQ(point_fields("speedup"), "1 1");
  expect_left(run_sweep({"sweeps/a.toml"}), 0);
  append_to("pick.h", "// More.\n");
  expect_left(run_sweep({"sweeps/a.toml"}), 1);
}

TEST_F(SweepOfCuda, APointSeesOnlyItsInputsAndAChangeToThemIsSeen) {
  fs::create_directories("sweeps/data");
  write_file("size", "8");
  write_file("sweeps/data/more", "0");
  write_file("sweeps/secret", "");
  write_script("sweeps/reader", fmt::format(R"([ ! -e secret ] && [ ! -e written ] || exit 9
touch written
exec {} gemm $(($(cat ../size) + $(cat data/more))))",
                                            shell_line({kStudySet})));
  write_file("sweeps/a.toml", R"(format = 1
program = {command = "reader", inputs = ["../size", "data/", "data/more"]}
set.sm.count = [1, 2])");
  const Command words{"sweeps/a.toml", "--jobs", "1"};
  expect_left(run_sweep(words), 2);
  expect_left(run_sweep(words), 0);
  for (const char* file : {"size", "sweeps/data/more", "sweeps/data/new"}) {
    write_file(file, "9");
    expect_left(run_sweep(words), 2);
  }
  EXPECT_FALSE(fs::exists("sweeps/written"));
  EXPECT_EQ(read_file("sweeps/data/more"), "9");

  // An argument that names a file is an input.
  const Command named{shell_line({kStudySet, "gemm", "8", "--from=size"})};
  expect_left(run_sweep(named), 1);
  expect_left(run_sweep(named), 0);
  write_file("size", "10");
  expect_left(run_sweep(named), 1);
  expect_left(run_sweep({shell_line({kStudySet, "gemm", "9", "--from=size"})}), 1);
}

TEST_F(SweepOfCuda, AChangeToAProgramsOwnLibraryIsSeen) {
  const std::string listed = run({"ldd", kStudySet}).out;
  const size_t start = listed.find("=> ", listed.find("libgcc_s.so.1")) + 3;
  fs::copy(listed.substr(start, listed.find(" (", start) - start), "libgcc_s.so.1");
  const Command command{"env", "LD_LIBRARY_PATH=" + folder(), kSmx, "sweep",
                        shell_line({kStudySet, "gemm", "8"})};
  expect_left(run(command), 1);
  expect_left(run(command), 0);
  append_to("libgcc_s.so.1", "\n");
  expect_left(run(command), 1);
}

TEST_F(SweepOfCuda, ASourceIsCompiledOnceAndAChangeToItsHeaderIsSeen) {
  write_script("nvcc", fmt::format("case \"$*\" in *a.cu*) echo >>{} ;; esac\nexec {} \"$@\"",
                                   shell_line({folder() + "/compiles"}), shell_line({nvcc()})));
  setenv("SMX_NVCC", (folder() + "/nvcc").c_str(), 1);
  write_file("blocks.h", "#define BLOCKS 3\n");
  write_file("a.cu",
             "#include \"blocks.h\"\n__global__ void k() {}\n"
             "int main() { k<<<BLOCKS, 32>>>(); return cudaDeviceSynchronize(); }\n");
  const Command words{"a.cu x", "a.cu y", "--set", "sm.count=1,2"};
  expect_left(run_sweep(words), 4);
  expect_left(run_sweep(words), 0);
  EXPECT_EQ(read_file("compiles"), "\n");
  write_file("blocks.h", "#define BLOCKS 5\n");
  expect_left(run_sweep(words), 4);
  EXPECT_EQ(sweep_results()["points"][3]["total"].at("blocks"), 5);
}

}  // namespace
}  // namespace smx::test
