// The study set, at small sizes that leave blocks partly empty.
#include <filesystem>
#include <map>

#include "tests/sweep/sweep_test.h"

namespace smx::test {
namespace {

using StudyFiles = CommandTest;
using StudySet = CudaTest;

const std::map<std::string, std::string> kSmallSizes{
    {"atax", "5"},     {"backprop", "3"}, {"bfs", "700"},   {"bicg", "3"},
    {"conv2d", "45"},  {"fdtd", "37"},    {"gemm", "35"},   {"gesummv", "300"},
    {"hotspot", "29"}, {"kmeans", "300"}, {"spmv", "1100"}, {"pathfinder", "500"},
    {"syr2k", "33"},   {"syrk", "33"}};

TEST_F(StudyFiles, HaveEveryProgramAndTheSameVariants) {
  std::string variants;
  for (const char* name : {"study/study.toml", "study/quick.toml"}) {
    const Result result = run_sweep({kKernelSources + name, "--dry-run"});
    ASSERT_EQ(result.status, 0) << result.err;
    for (const auto& entry : std::filesystem::directory_iterator(kKernelSources + "study")) {
      if (entry.path().extension() != ".cu") continue;
      const std::string program = entry.path().stem();
      EXPECT_TRUE(kSmallSizes.contains(program)) << program;
      for (const char* gpu : {"gtx480", "k40"})
        EXPECT_THAT(result.out,
                    HasSubstr(fmt::format("{}\t{}\tl1.cache_global=true", gpu, program)));
    }
    const std::string text = read_file(kKernelSources + name);
    if (variants.empty()) variants = text.substr(text.find("[[variant]]"));
    EXPECT_THAT(text, testing::EndsWith(variants));
  }
}

TEST_F(StudyFiles, TheManualsExampleIsValid) {
  const std::string page = read_file(SMX_SOURCE_DIR "/docs/sweep.md");
  const size_t start = page.find("format = 1\n");
  write_file("a.toml", page.substr(start, page.find("```", start) - start));
  for (const char* name : {"saxpy.s", "sgemm.cu"})
    std::filesystem::copy(kKernelSources + name, ".");
  EXPECT_EQ(run_sweep({"a.toml", "--dry-run"}).err, "smx: 32 points\n");
}

TEST_F(StudySet, EachProgramPassesOnBothGpus) {
  Command words{"--gpu", "gtx480,k40", "--set", "l1.cache_global=true,sm.count=2"};
  for (const auto& [name, size] : kSmallSizes) words.push_back(shell_line({kStudySet, name, size}));
  const Result result = run_sweep(words);
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(count_of(point_fields("status"), "ok"), 2 * kSmallSizes.size());
}

TEST_F(StudySet, EachProgramFailsIfAnyOfItsResultsIsDamaged) {
  for (const auto& [name, size] : kSmallSizes) {
    for (int damaged = 1;; ++damaged) {
      setenv("DAMAGE", std::to_string(damaged).c_str(), 1);
      const Result result = smx({"run", "--model", "func", kStudySet, name, size});
      if (!result.out.starts_with("damaged")) {
        EXPECT_GT(damaged, 1) << name;
        EXPECT_EQ(result.out, fmt::format("{} n={} PASS\n", name, size));
        break;
      }
      EXPECT_EQ(result.status, 1) << name;
      EXPECT_THAT(result.out, HasSubstr(" FAIL\n"));
    }
  }
  unsetenv("DAMAGE");
}

}  // namespace
}  // namespace smx::test
