// A user's own policy, made by following docs/scheduling.md: its files and commands are the page's.
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "arch/host/files.h"
#include "tests/cli/command_test.h"
#include "toolchain/assembly/spelling.h"

namespace smx::test {
namespace {

class OwnPolicy : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    std::filesystem::create_directory_symlink(kKernelSources, "kernels");
    write_file("laggard.cpp", block("cpp"));
  }

  // The page's one block in that language.
  std::string block(const std::string& language) const {
    const std::string fence = "```" + language + "\n";
    EXPECT_EQ(count_of(page_, fence), 1);
    const size_t start = page_.find(fence) + fence.size();
    return page_.substr(start, page_.find("```", start) - start);
  }

  // The page's one command that starts so and names the policy.
  Result run_from_page(const std::string& start) const {
    Command words;
    for (const std::string_view line : split(page_, "\n")) {
      if (!line.starts_with("    smx " + start) || line.find("laggard.cpp") == line.npos) continue;
      EXPECT_TRUE(words.empty()) << line;
      for (const std::string_view word : split(line.substr(8), " ")) words.emplace_back(word);
    }
    return smx(words);
  }

  static void edit(const std::string& path, const std::string& from, const std::string& to) {
    std::string text = read_file(path);
    write_file(path, text.replace(text.find(from), from.size(), to));
  }

  static uint64_t cycles(const Command& options) {
    Command words{"run", "--stats", "stats.json"};
    words.insert(words.end(), options.begin(), options.end());
    words.emplace_back("kernels/saxpy.s");
    const Result result = smx(words);
    EXPECT_EQ(result.status, 0) << result.err;
    return nlohmann::json::parse(read_file("stats.json")).at("total").at("cycles");
  }

 private:
  std::string page_ = read_file(SMX_SOURCE_DIR "/docs/scheduling.md");
};

TEST_F(OwnPolicy, RunsInCppAndThenInLockStepWithItsRtl) {
  const Result first = run_from_page("run --set");
  EXPECT_EQ(first.status, 0) << first.err;
  EXPECT_THAT(first.out, testing::HasSubstr("PASS"));
  EXPECT_THAT(first.err, testing::Not(testing::HasSubstr("warning")));

  // With endless slack it is gto.
  const std::string own = "sm.count=1,scheduler.policy=laggard.cpp,scheduler.parameter=";
  const uint64_t gto = cycles({"--set", "sm.count=1"});
  EXPECT_EQ(cycles({"--set", own + "65535"}), gto);
  EXPECT_NE(cycles({"--set", own + "0"}), gto);
  const Result sweep = run_from_page("sweep");
  EXPECT_EQ(sweep.status, 0) << sweep.err;
  EXPECT_THAT(sweep.out, testing::HasSubstr("laggard"));

  expect_refusal(run_from_page("run --model cosim"),
                 "exists only in C++: use --model sc, or write");
  write_file("laggard.sv", block("systemverilog"));
  // The smallest SM, without optimisation, builds in a fraction of the time.
  setenv("SMX_GPU", "8800gtx", 1);
  setenv("SMX_RTL_OPTIMISE", "-O0", 1);
  const Result both = run_from_page("run --model cosim");
  EXPECT_EQ(both.status, 0) << both.err;
  EXPECT_THAT(both.out, testing::HasSubstr("PASS"));
  edit("laggard.cpp", "+= count", "+= 2 * count");
  expect_refusal(run_from_page("run --model cosim"), "what the scheduler does");
}

TEST_F(OwnPolicy, IsFoundBesideASettingsFileAndFollowsItsHeaders) {
  std::filesystem::create_directory("my $gpus");
  std::filesystem::rename("laggard.cpp", "my $gpus/laggard.cpp");
  edit("my $gpus/laggard.cpp", "settings.policy_parameter", "\n#include \"slack.h\"\n");
  write_file("my $gpus/a.toml", "format = 1\nsm.count = 1\nscheduler.policy = 'laggard.cpp'\n");
  const uint64_t gto = cycles({"--set", "sm.count=1"});
  write_file("my $gpus/slack.h", "0 * settings.patience\n");
  EXPECT_NE(cycles({"--gpu", "my $gpus/a.toml"}), gto);
  write_file("my $gpus/slack.h", "1 * settings.patience\n");
  EXPECT_EQ(cycles({"--gpu", "my $gpus/a.toml"}), gto);
}

TEST_F(OwnPolicy, ThatHoldsEveryWarpStillGetsThere) {
  edit("laggard.cpp", "view.greedy(behind)", "behind & 0");
  cycles({"--set", "scheduler.policy=laggard.cpp,scheduler.patience=50"});
}

TEST_F(OwnPolicy, MistakesAreNamed) {
  const std::string good = read_file("laggard.cpp");
  const auto with = [&](const std::string& from, const std::string& to) {
    write_file("laggard.cpp", good);
    edit("laggard.cpp", from, to);
    return run_from_page("run --set");
  };
  const Result typo = with("view.ready", "view.raedy");
  expect_refusal(typo, "g++ could not compile the policy");
  EXPECT_THAT(typo.err, testing::ContainsRegex("laggard.cpp:[0-9]+:[0-9]+: error: .*raedy"));
  expect_refusal(with("SMX_POLICY(Laggard)", ""), "names no policy: end it with SMX_POLICY");
  expect_refusal(with("view.greedy(behind)", "behind | bit(31)"),
                 "the policy picked warp 31, which is not ready");
  std::filesystem::remove("laggard.cpp");
  expect_refusal(run_from_page("run --set"), "laggard.cpp: No such file");
}

}  // namespace
}  // namespace smx::test
