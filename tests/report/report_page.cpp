#include "tests/report/report_page.h"

#include <map>

#include "arch/error.h"
#include "arch/host/files.h"
#include "runtime/profiler/page/html_report.h"

namespace smx::test {

const char* const kCountedKernel = R"(.kernel counted
.grid 2
.block 64
.shared 8192
.buffer in u32 512
.param in
  S2R R0, SR_TID.X
  SHL R1, R0, 7
  STS [R1], R0
  BAR 0
  LDS R4, [R1]
  ISCADD.CC R2, R0, c[0][in], 5
  IADD.X R3, RZ, c[0][in+4]
  LDG R6, [R2]
  IADD R5, R4, R6
  LOP.AND R7, R0, 31
  ISETP.LT P0, R7, 5
  @P0 IADD R5, R5, 1
  EXIT
)";

size_t Page::index_of(const std::string& name) const {
  for (size_t i = 0; i < summary.at("kernels").size(); ++i) {
    if (summary["kernels"][i].at("name").get<std::string>().starts_with(name)) return i;
  }
  throw Error("the page has no kernel {}", name);
}

uint64_t Page::count(size_t kernel, const nlohmann::json& line, const std::string& key) const {
  const nlohmann::json& columns = detail.at("kernels").at(kernel).at("code").at("columns");
  const size_t column = std::find(columns.begin(), columns.end(), key) - columns.begin();
  return line.contains("counts") && column < line["counts"].size()
             ? line["counts"][column].get<uint64_t>()
             : 0;
}

Page report_of(Command arguments, int status) {
  arguments.insert(arguments.begin(), {"run", "--report", "page.html", "--stats", "stats.json"});
  const Result result = smx(arguments);
  EXPECT_EQ(result.status, status) << result.err;
  const std::string page = read_file("page.html");
  return {nlohmann::json::parse(profiler::data_in(page, "summary")),
          nlohmann::json::parse(profiler::data_in(page, "detail")),
          nlohmann::json::parse(read_file("stats.json"))};
}

void expect_lines_add_up(const Page& page) {
  ASSERT_FALSE(page.summary.at("kernels").empty());
  for (size_t kernel = 0; kernel < page.summary["kernels"].size(); ++kernel) {
    const nlohmann::json& summary = page.summary["kernels"][kernel];
    std::map<std::string, uint64_t> expected;
    uint64_t slots = 0;
    for (const nlohmann::json& launch : page.stats.at("kernels")) {
      if (launch.at("name") != summary.at("name")) continue;
      slots += launch.at("issue_slots").get<uint64_t>();
      for (const char* key :
           {"warp_instructions", "thread_instructions", "issued_slots", "dual_issues",
            "register_bank_conflicts", "shared_accesses", "shared_bank_conflicts", "l1_hits",
            "l1_misses", "readonly_hits", "readonly_misses", "uncached_loads", "global_stores",
            "local_stores", "global_atomics"})
        expected[key] += launch.at(key).get<uint64_t>();
      for (const auto& [reason, stalled] : launch.at("stalls").items()) {
        if (reason == "idle") continue;
        expected[reason] += stalled.get<uint64_t>();
        expected["stalled"] += stalled.get<uint64_t>();
      }
    }
    EXPECT_GT(expected["warp_instructions"], 0);

    const nlohmann::json& code = page.detail.at("kernels").at(kernel).at("code");
    for (const char* level : {"cuda", "origin", "machine"}) {
      if (code.at(level).empty() && code.at("origin_kind") == "Assembly") continue;
      std::vector<uint64_t> sums(code.at("columns").size());
      for (const nlohmann::json& line : code[level]) {
        if (!line.contains("counts")) continue;
        for (size_t i = 0; i < line["counts"].size(); ++i)
          sums[i] += line["counts"][i].get<uint64_t>();
      }
      for (const auto& [key, total] : expected)
        EXPECT_EQ(page.count(kernel, {{"counts", sums}}, key), total)
            << summary["name"] << " " << level << " " << key;
    }
    double caused = 0;
    for (const nlohmann::json& cause : summary.at("causes"))
      caused += cause.at("slots").get<double>();
    EXPECT_NEAR(caused, slots, 16) << summary["name"];  // Causes of under half a slot are left out.
  }
}

}  // namespace smx::test
