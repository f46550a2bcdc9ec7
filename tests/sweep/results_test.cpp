// What a sweep accepts, what it computes and what it writes.
#include <cmath>
#include <filesystem>
#include <random>

#include "cli/sweep/text.h"
#include "tests/sweep/sweep_test.h"

namespace smx::test {
namespace {

using SweepResults = CommandTest;

nlohmann::json total_of_run(const std::string& gpu, const std::string& set,
                            const std::string& program = kSaxpy) {
  EXPECT_EQ(smx({"run", "--gpu", gpu, "--set", set, "--stats", "run.json", program}).status, 0);
  return nlohmann::json::parse(read_file("run.json")).at("total");
}

double cycles_of_run(const std::string& gpu, const std::string& set,
                     const std::string& program = kSaxpy) {
  return total_of_run(gpu, set, program).at("cycles");
}

// SAXPY with another launch.
void write_saxpy(const std::string& path, const std::string& launch) {
  std::string text = read_file(kSaxpy);
  const std::string usual = ".grid 16\n.block 256";
  write_file(path, text.replace(text.find(usual), usual.size(), launch));
}

TEST_F(SweepResults, PointsEqualSingleRunsAndIgnoreTheEnvironment) {
  setenv("SMX_SET", "latency.alu=20", 1);
  setenv("SMX_MODEL", "func", 1);
  const Result result = run_sweep({kSaxpy, "--gpu", "k40,gtx480", "--set", "sm.count=1..2,4",
                                   "--set", "scheduler.policy=lrr,gto,l2.latency=30"});
  unsetenv("SMX_SET");
  unsetenv("SMX_MODEL");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, read_file("out/summary.md"));
  const nlohmann::json points = sweep_results().at("points");
  ASSERT_EQ(points.size(), 12);
  nlohmann::json total = total_of_run("gtx480", "sm.count=4,scheduler.policy=lrr,l2.latency=30");
  total.erase("most_grids");
  EXPECT_EQ(points[10].at("total"), total);
  const double speedup = cycles_of_run("gtx480", "sm.count=1,scheduler.policy=lrr,l2.latency=30") /
                         total.at("cycles").get<double>();
  EXPECT_NEAR(points[10].at("speedup"), speedup, 1e-5);

  const std::string csv = read_file("out/results.csv");
  EXPECT_THAT(csv, testing::StartsWith("program,group,gpu,configuration,sm.count,scheduler.policy,"
                                       "l2.latency,status,cause,speedup,"));
  EXPECT_THAT(csv, HasSubstr(fmt::format("\nsaxpy,,gtx480,sm.count=4 scheduler.policy=lrr,4,lrr,30,"
                                         "ok,,{:.6g},",
                                         speedup)));
  EXPECT_EQ(count_of(csv, ","), 13 * count_of(csv.substr(0, csv.find('\n')), ","));
  EXPECT_THAT(read_file("out/chart.svg"),
              HasSubstr(fmt::format("saxpy, sm.count=4 scheduler.policy=lrr: {:.3f}", speedup)));
}

TEST_F(SweepResults, ABaselineFixesOnlyWhatItNamesAndComparesTime) {
  const auto speedups = [](const std::string& baseline) {
    run_sweep({kSaxpy, "--gpu", "k40,gtx480", "--set", "sm.count=1,2", "--baseline", baseline});
    return point_fields("speedup");
  };
  const double k40_1 = cycles_of_run("k40", "sm.count=1") / 745;
  const double k40_2 = cycles_of_run("k40", "sm.count=2") / 745;
  const double gtx_1 = cycles_of_run("gtx480", "sm.count=1") / 1401;
  const double gtx_2 = cycles_of_run("gtx480", "sm.count=2") / 1401;
  EXPECT_EQ(speedups("sm.count=2"), fmt::format("{:.6g} 1 {:.6g} 1", k40_2 / k40_1, gtx_2 / gtx_1));
  EXPECT_EQ(speedups("gtx480"), fmt::format("{:.6g} {:.6g} 1 1", gtx_1 / k40_1, gtx_2 / k40_2));
  EXPECT_EQ(speedups("k40, sm.count=1"),
            fmt::format("1 {:.6g} {:.6g} {:.6g}", k40_1 / k40_2, k40_1 / gtx_1, k40_1 / gtx_2));
}

TEST_F(SweepResults, AFileHasVariantsGroupsMeansAndTheBestOfSeveral) {
  std::filesystem::create_directory("d\u00e9p");
  write_saxpy("d\u00e9p/wide.s", ".grid 4\n.block 1024");
  write_saxpy("d\u00e9p/\u00e9troit.s", ".grid 125\n.block 32");
  write_file("d\u00e9p/a.toml",
             "\xef\xbb\xbf"
             "format = 1 # caf\xe9\r\n"
             "program = [{command = 'wide.s', group = 'g'}, {command = '\u00e9troit.s'}]\r\n"
             "[set]\nsm.count = 1\n"
             "[[variant]]\nname = 'one'\n"
             "[[variant]]\nname = 'many'\nset.sm.count = [2, 8, 4]\nbest_of = 'sm.count'\n"
             "[[variant]]\nname = 'slow'\nset.latency.alu = 30\n");
  const Result result = run_sweep({"d\u00e9p/a.toml", "--only", "many"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(point_fields("column"), "one many many many one many many many");

  std::vector<double> best;
  for (const char* program : {"d\u00e9p/wide.s", "d\u00e9p/\u00e9troit.s"}) {
    std::pair<double, int> least{1e18, 0};
    for (const int count : {2, 8, 4}) {
      const double cycles = cycles_of_run("k40", fmt::format("sm.count={}", count), program);
      if (cycles < least.first) least = {cycles, count};
    }
    best.push_back(cycles_of_run("k40", "sm.count=1", program) / least.first);
    EXPECT_THAT(result.out, HasSubstr(fmt::format("{:.3f} ({})", best.back(), least.second)));
  }
  ASSERT_GT(std::abs(best[0] - best[1]), 0.05);
  const nlohmann::json means = sweep_results().at("means");
  ASSERT_EQ(means.size(), 4);
  EXPECT_EQ(means[1].at("group"), "g");
  EXPECT_NEAR(means[1].at("geometric"), best[0], 1e-5);
  EXPECT_NEAR(means[3].at("geometric"), std::sqrt(best[0] * best[1]), 1e-5);
  EXPECT_NEAR(means[3].at("harmonic"), 2 / (1 / best[0] + 1 / best[1]), 1e-5);
  EXPECT_THAT(read_file("out/speedups.csv"),
              HasSubstr(fmt::format("k40,many,one,,,arithmetic,{:.6g},", (best[0] + best[1]) / 2)));

  // A flag replaces the file's values, and a variant keeps its own where it has none to replace.
  EXPECT_EQ(
      run_sweep({"d\u00e9p/a.toml", "--dry-run", "--only", "g,slow", "--set", "latency.alu=12"})
          .out,
      "k40\twide\tsm.count=1\nk40\twide\tsm.count=1,latency.alu=12\n");
}

TEST_F(SweepResults, AFailedPointHasItsCauseAndSpoilsItsMeans) {
  write_saxpy("short.s", ".grid 15\n.block 256");
  const Result result = run_sweep({kSaxpy, "short.s", "--set", "latency.alu=9,10"});
  expect_refusal(result, "2 of 4 points failed");
  EXPECT_EQ(point_fields("status"), "ok ok failed failed");
  const nlohmann::json results = sweep_results();
  EXPECT_THAT(results["points"][2].at("cause"), HasSubstr("y[3840]"));
  EXPECT_TRUE(results["means"][0].at("geometric").is_null());
  EXPECT_THAT(read_file("out/logs/" + results["points"][2].at("key").get<std::string>() + ".log"),
              HasSubstr("--set latency.alu=9 "));
  EXPECT_THAT(read_file("out/chart.svg"), HasSubstr("failed or not yet run"));

  expect_refusal(run_sweep({kSaxpy, "--max-cycles", "50"}), "1 of 1 point failed");
  EXPECT_THAT(point_fields("cause"), HasSubstr("--max-cycles"));
}

TEST_F(SweepResults, BadInputIsRefusedBeforeAnythingIsMade) {
  write_script("script", "true");
  write_file("a.cu", "");
  write_file("bad.s", ".version 1\n.kernel k\nFROB R1\n");
  const std::vector<std::pair<Command, std::string>> flags{
      {{"--set", "sm.cuont=1,2"}, "the nearest is 'sm.count'"},
      {{"--set", "sm.count=1,65"}, "from 1 to 64, not '65'"},
      {{"--set", "sm.count=1,"}, "not ''"},
      {{"--set", "sm.count=1..3,2"}, "has the value 2 twice"},
      {{"--set", "sm.count=1", "--set", "sm.count=2"}, "is set twice"},
      {{"--set", "sm.count"}, "expected KEY=VALUE"},
      {{"--set", "sm.schedulers=2,3"}, "k40 with sm.schedulers=3: "},
      {{"--set", "limits.grid_blocks=1..2000000000"}, "at most 100000 points"},
      {{"--set", "l2.latency=1..1000,dram.latency=1..101"}, "has 101000 or more"},
      {{"--set", "sm.count=1,2", "--baseline", "sm.count=3"}, "no column of this sweep has"},
      {{"--set", "scheduler.policy=absent.cpp"}, "absent.cpp: No such file"},
      {{"--baseline", "lrr"}, "'lrr' is not KEY=VALUE"},
      {{"--gpu", "k40,k41"}, "no GPU preset 'k41'"},
      {{"--gpu", "k40,k40"}, "two GPUs are called"},
      {{"--model", "func"}, "models with times"},
      {{"--only", "saxpi"}, "the nearest is 'saxpy'"},
      {{"--jobs", "0"}, "--jobs: '0'"},
      {{"--timeout", "1m"}, "--timeout: '1m'"},
      {{"--input", "absent"}, "no input 'absent'"},
      {{"--slurm", "--sbatch=-a 1-2"}, "-a would keep"},
      {{"--slurm", "--sbatch=--time=1 x.sh"}, "'x.sh' is not an option"},
      {{"--detach"}, "--slurm"},
      {{"128"}, "no program '128'"},
      {{"bad.s"}, "bad.s:3"},
      {{"./script"}, "with `inputs` or --input"},
      {{"a.cu /usr"}, "/usr is a folder"},
      {{"'a.cu"}, "quote is not closed"},
      {{kSaxpy}, "is there twice"},
      {{"a.toml"}, "but not both"}};
  for (auto [words, message] : flags) {
    words.push_back(kSaxpy);
    expect_refusal(run_sweep(words), message);
  }

  const std::string start = "format = 1\nprograms = '" + kSaxpy + "'\n";
  const std::vector<std::pair<std::string, std::string>> files{
      {"programs = 'a.s'", "a.toml:1: the file must start with"},
      {"format = 2", "a.toml:1: this smx reads only"},
      {"format = 1", "there is no `programs"},
      {start + "gpu = 'k20'", "a.toml:3: there is no key 'gpu' here; the nearest is 'gpus'"},
      {start + "gpus = []", "a.toml:3: 'gpus' is empty"},
      {start + "gpus = \u201ck20\u201d", "a.toml:3: only strings and comments"},
      {start + "[set]\nsm.count = [1, 2.5]", "a.toml:4: sm.count must be"},
      {start + "[set]\nsm.count = [[1]]", "a.toml:4: expected a single value"},
      {start + "[set]\nsm.count = 1\nbaseline = 'k40'", "a.toml:5: there is no setting 'baseline'"},
      {start + "[[variant]]\nname = 'a'\nbest_of = 'sm.count'", "a.toml:5: this variant's"},
      {start + "set.sm.count = [1, 2]\n[[variant]]\nname = 'a'\nset.sm.count = 3", "a.toml:6: "},
      {start + std::string(100'000, '.'), "a.toml:3: a key may have at most"},
      {std::string("\xff\xfe"
                   "f\0o\0",
                   6),
       "UTF-16"}};
  for (const auto& [text, message] : files) {
    write_file("a.toml", text);
    expect_refusal(run_sweep({"a.toml"}), message);
  }
  EXPECT_FALSE(std::filesystem::exists("out"));
}

TEST_F(SweepResults, UsersTextStaysText) {
  write_file("a.toml", fmt::format(R"(format = 1
program = [{{command = '{}', name = "=1+2,\"x\"\n|<script>&", group = ' @g'}}]
variant = [{{name = '-</text>'}}, {{name = '+b', set.sm.count = "1..12"}}])",
                                   kSaxpy));
  // Twelve columns make the other kind of chart.
  for (const char* counts : {"sm.count=1", "sm.count=1..12"}) {
    ASSERT_EQ(run_sweep({"a.toml", "--set", counts}).status, 0);
    EXPECT_THAT(read_file("out/results.csv"),
                HasSubstr("\n\"'=1+2,\"\"x\"\" |<script>&\",' @g,k40,'-</text>,"));
    EXPECT_THAT(read_file("out/speedups.csv"), HasSubstr("k40,'-</text>,'-</text>,' @g,\"'=1+2,"));
    EXPECT_THAT(read_file("out/summary.md"), HasSubstr("\\|\\<script\\>\\&"));
    EXPECT_EQ(sweep_results()["points"][0].at("program"), "=1+2,\"x\" |<script>&");
    const std::string chart = read_file("out/chart.svg");
    EXPECT_THAT(chart, HasSubstr("-&#60;/text&#62;"));
    EXPECT_THAT(chart, Not(HasSubstr("<script")));
    EXPECT_EQ(count_of(chart, "<text "), count_of(chart, "</text>"));
  }
}

TEST(SweepText, RandomBytesSurviveQuotingAndComeOutPrintable) {
  std::mt19937 random(1);
  const std::string_view letters = "ab '\"\\$\n\t=<&\xc3\xa9\xef\xbf\xbf\xff\x01";
  for (int trial = 0; trial < 2000; ++trial) {
    Command words(1 + random() % 3);
    for (std::string& word : words) {
      for (size_t i = random() % 6; i > 0; --i) word += letters[random() % letters.size()];
    }
    const std::string line = shell_line(words);
    ASSERT_EQ(sweep::split_words(line), words) << line;
    const std::string xml = sweep::xml_text(line);
    ASSERT_EQ(xml.find_first_of("<'\"\n\x01\xff"), std::string::npos);
    ASSERT_THAT(xml, Not(HasSubstr("\xef\xbf\xbf")));
    ASSERT_EQ(nlohmann::json::parse(sweep::json_text(line)), sweep::printable(line));
  }
}

}  // namespace
}  // namespace smx::test
