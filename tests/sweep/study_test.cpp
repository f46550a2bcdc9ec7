// The study set, at small sizes that leave blocks partly empty.
#include <filesystem>
#include <map>

#include "tests/sweep/sweep_test.h"

namespace smx::test {
namespace {

using StudySet = CudaTest;

const std::map<std::string, std::string> kSmallSizes{
    {"atax", "5"},     {"backprop", "3"}, {"bfs", "700"},   {"bicg", "3"},
    {"conv2d", "45"},  {"fdtd", "37"},    {"gemm", "35"},   {"gesummv", "300"},
    {"hotspot", "29"}, {"kmeans", "300"}, {"spmv", "1100"}, {"pathfinder", "500"},
    {"syr2k", "33"},   {"syrk", "33"}};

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
