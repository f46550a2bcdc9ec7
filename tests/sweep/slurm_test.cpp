// `smx sweep --slurm`, against a real Slurm.
#include <csignal>
#include <filesystem>
#include <optional>

#include "tests/sweep/slurm_cluster.h"

namespace smx::test {
namespace {

class SlurmSweep : public GatedSweep {
 protected:
  void SetUp() override {
    GatedSweep::SetUp();
    if (IsSkipped()) return;
    if (!std::filesystem::exists(kUnpackedSlurm)) GTEST_SKIP() << "`make test` unpacks Slurm";
    cluster_.emplace();
    ASSERT_THAT(cluster_->listening_addresses(), testing::ElementsAre("0100007F", "0100007F"));
  }

  void TearDown() override {
    if (HasFailure() && cluster_) std::cerr << cluster_->logs();
    cluster_.reset();
    GatedSweep::TearDown();
  }

  // Of each task, with those that have ended.
  static std::string tasks(const std::string& format) {
    return run({"squeue", "--noheader", "--all", "--array", "--states=all", "--sort=i",
                "--format=" + format})
        .out;
  }

  static void wait_for_an_empty_queue() {
    wait_until([] { return run({"squeue", "--noheader", "--all"}).out.empty(); });
  }

 private:
  std::optional<SlurmCluster> cluster_;
};

TEST_F(SlurmSweep, GivesTheLocalResultsWithMorePointsThanAnArrayHolds) {
  const std::string out = "$(touch x) 'a' \"b\" %j;\n#SBATCH";
  std::filesystem::copy(kSaxpy, "`touch y`.s");
  const Command words{"`touch y`.s", shell_line({kStudySet, "gemm", "8"}), "--set",
                      "sm.count=1..4"};
  ASSERT_EQ(run_sweep(words).status, 0);

  Command command{"sweep",
                  "--out",
                  out,
                  "--slurm",
                  "--jobs",
                  "2",
                  "--sbatch=--export=NONE -c 2",
                  "--sbatch",
                  "--comment='a b' -p hidden"};
  command.insert(command.end(), words.begin(), words.end());
  setenv("SQUEUE_PARTITION", "main", 1);
  const Result result = smx(command);
  unsetenv("SQUEUE_PARTITION");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("with 3 tasks for 8 points"));
  EXPECT_EQ(read_file(out + "/results.csv"), read_file("out/results.csv"));
  EXPECT_EQ(count_of(tasks("%T %k %P %C"), "COMPLETED a b hidden 2\n"), 3);
  EXPECT_TRUE(std::filesystem::exists(out + "/slurm/2.log"));
  EXPECT_THAT(smx(command).err, Not(HasSubstr("submitted")));

  expect_refusal(run(gated("1", {"--slurm", "--sbatch=--partition=none"})), "nvalid partition");
}

TEST_F(SlurmSweep, ReportsCancelledAndFailedTasksAndThenRunsOnlyTheirPoints) {
  write_file("hold-4", "");
  write_file("fail-2", "");
  Background sweep(gated("1..7", {"--slurm"}));
  wait_until([] { return started() == "1 2 3 4 5 6"; });
  const std::string ids = tasks("%i");
  ASSERT_EQ(run({"scancel", ids.substr(0, ids.find('_')) + "_0"}).status, 0);
  EXPECT_EQ(sweep.end(), 1);
  EXPECT_EQ(point_fields("status"), "ok failed ok failed ok ok failed");
  const nlohmann::json points = sweep_results().at("points");
  EXPECT_EQ(points[1].at("cause"), "exit status 3: no luck with 2");
  EXPECT_THAT(points[3].at("cause"), HasSubstr("task 0 ended as CANCELLED"));

  std::filesystem::remove("hold-4");
  std::filesystem::remove("fail-2");
  const Result again = run(gated("1..7", {"--slurm", "--array-size", "2"}));
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.err, HasSubstr("with 2 tasks for 3 points"));
  EXPECT_EQ(started(), "1 2 2 3 4 4 5 6 7");
}

TEST_F(SlurmSweep, FollowsItsJobAgainAndCancelsItOnlyAtCtrlC) {
  write_file("hold-2", "");
  ASSERT_EQ(run(gated("1,2", {"--slurm", "--detach"})).status, 0);
  wait_until([] { return started() == "1 2"; });
  const auto follow_and_end = [](const Command& command, int signal) {
    Background sweep(command);
    wait_until([&] { return sweep.output().find("following") != std::string::npos; });
    if (signal == 0) std::filesystem::remove("hold-2");
    return sweep.end(signal);
  };
  EXPECT_EQ(follow_and_end(gated("1,2", {"--slurm"}), SIGHUP), 128 + SIGHUP);
  EXPECT_EQ(follow_and_end(gated("1,2", {"--slurm"}), SIGKILL), 128 + SIGKILL);
  EXPECT_EQ(follow_and_end(gated("1,2"), 0), 0);
  EXPECT_EQ(started(), "1 2");
  EXPECT_EQ(tasks("%T"), "COMPLETED\nCOMPLETED\n");

  ASSERT_EQ(run(gated("1..3", {"--slurm", "--detach", "--sbatch=--hold"})).status, 0);
  EXPECT_EQ(follow_and_end(gated("1..3", {"--slurm"}), SIGINT), 128 + SIGINT);
  wait_for_an_empty_queue();
  EXPECT_EQ(point_fields("status"), "ok ok pending");

  // Nobody follows this job when it is cancelled.
  const Command held = gated("1..3", {"--slurm", "--detach", "--sbatch=--hold"});
  ASSERT_EQ(run(held).status, 0);
  run({"scancel", "--partition=main"});
  wait_for_an_empty_queue();
  EXPECT_THAT(run(held).err,
              testing::ContainsRegex("last job, Slurm task 0 .* never started.*submitted"));
  run({"scancel", "--partition=main"});
  wait_for_an_empty_queue();

  // A program that changes while its task is queued is not run.
  Background sweep(gated("1..3", {"--slurm", "--sbatch=--hold"}));
  std::string id;
  wait_until([&] { return !(id = run({"squeue", "--noheader", "--format=%F"}).out).empty(); });
  write_script("gated", "exit 0");
  ASSERT_EQ(run({"scontrol", "release", id.substr(0, id.size() - 1)}).status, 0);
  EXPECT_EQ(sweep.end(), 1);
  EXPECT_THAT(point_fields("cause"), HasSubstr("/gated changed during the sweep"));
}

}  // namespace
}  // namespace smx::test
