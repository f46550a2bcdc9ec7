// What the page holds is exact, and the same however it was simulated.
#include <fmt/core.h>

#include <filesystem>

#include "arch/host/files.h"
#include "runtime/profiler/glossary.h"
#include "runtime/profiler/listing.h"
#include "tests/report/report_page.h"
#include "toolchain/ptx_module.h"

namespace smx::test {
namespace {

using PageCounts = CommandTest;
using CudaPageCounts = CudaTest;

TEST_F(PageCounts, EachLineHasWhatCanBeWorkedOutByHand) {
  write_file("k.s", kCountedKernel);
  const Page page = report_of({"k.s"});
  const nlohmann::json& kernel = page.detail["kernels"][0];
  const auto count = [&](size_t pc, const char* key) {
    return page.count(0, kernel["code"]["machine"].at(pc), key);
  };
  for (size_t pc = 0; pc < 13; ++pc) EXPECT_EQ(count(pc, "warp_instructions"), 4);
  EXPECT_EQ(count(4, "transactions"), 4 * 16);
  EXPECT_EQ(count(4, "conflicts"), 4 * 15);
  EXPECT_EQ(count(4, "needed_transactions"), 4);
  EXPECT_EQ(count(7, "transactions"), 4 * 8);
  EXPECT_EQ(count(7, "sectors"), 4 * 32);
  EXPECT_EQ(count(7, "lane_bytes"), 4 * 128);
  EXPECT_EQ(count(8, "conflicts"), 4);
  EXPECT_EQ(count(11, "thread_instructions"), 4 * 5);
  // The load's wait shows where its result is used, and the barrier's at the barrier.
  EXPECT_GT(count(8, "memory"), 4 * 100);
  EXPECT_GT(count(3, "barrier") + count(3, "branch"), 0);
  EXPECT_EQ(count(4, "barrier") + count(4, "branch"), 0);

  // All lanes are in bank 0, two to a row.
  const nlohmann::json& map = kernel["banks"]["shared"].at(0);
  EXPECT_EQ(map["passes"], 16);
  const int first_row = map["lanes"][0][3];
  EXPECT_EQ(map["lanes"][31], nlohmann::json({31, 256 * first_row + 31 * 128, 0, first_row + 15}));
  EXPECT_EQ(kernel["banks"]["registers"][6], nlohmann::json({2, 4, 4}));
  EXPECT_EQ(kernel["banks"]["conflicts"], nlohmann::json({8}));
  const nlohmann::json& source =
      kernel["code"]["origin"].at(kernel["code"]["machine"][4]["origin"].get<size_t>());
  EXPECT_EQ(source["at"], 11);
  EXPECT_EQ(source["text"], "  LDS R4, [R1]");
}

TEST_F(PageCounts, RooflineHasSaxpysOperationsAndBytes) {
  const Page page = report_of({"--set", "l2.enabled=false", kKernelSources + "saxpy.s"});
  const nlohmann::json& kernel = page.summary["kernels"][0];
  EXPECT_EQ(kernel["roofline"]["kind"], "fp32");
  EXPECT_EQ(kernel["roofline"]["operations"], 2 * 4000);
  EXPECT_EQ(kernel["bytes"], nlohmann::json({{"read", 8 * 4000}, {"written", 4 * 4000}}));
  const double sectors = page.stats["total"]["dram_reads"].get<double>() + 4 * 4000 / 32.0;
  EXPECT_DOUBLE_EQ(kernel["roofline"]["dram_intensity"], 2 * 4000 / (32 * sectors));
  EXPECT_EQ(page.summary["gpu"]["peaks"]["fp32"], 15 * 192 * 2);
}

TEST_F(PageCounts, AreTheSameOnEveryTimedModelAndWithThreads) {
  write_file("k.s", kCountedKernel);
  const auto data_of = [](Command options) {
    options.insert(options.end(), {"--set", "sm.count=2", "k.s"});
    Page page = report_of(options);
    page.summary.erase("model");
    page.detail.erase("wave");
    return std::pair(page.summary, page.detail);
  };
  const auto expected = data_of({"--model", "sc"});
  EXPECT_EQ(data_of({"--model", "rtl"}), expected);
  EXPECT_EQ(data_of({"--threads", "2"}), expected);
}

TEST_F(PageCounts, AddUpOnEveryPresetAndChangeNoStatistic) {
  write_file("k.s", kCountedKernel);
  for (const std::string& gpu : preset_names()) {
    const Page page = report_of({"--gpu", gpu, "k.s"});
    expect_lines_add_up(page);
    ASSERT_EQ(smx({"run", "--gpu", gpu, "--stats", "alone.json", "k.s"}).status, 0);
    EXPECT_EQ(read_file("alone.json"), read_file("stats.json"));
  }
}

TEST_F(CudaPageCounts, AddUpWithChildGridsSpillsAtomicsAndOtherPolicies) {
  for (const Command& command : std::vector<Command>{
           {"--set", "sm.count=2", kBuiltKernels + "refine", "100"},
           {"--set", "sm.count=1", kBuiltKernels + "counterexample", "4"},
           {"--set", "sm.count=1", kBuiltKernels + "scan", "129"},  // Its kernels share the SM.
           {kBuiltKernels + "atomics", "257"},
           {"--set", "mrpb.enabled=true,l1.cache_global=true,scheduler.policy=two_level",
            kBuiltKernels + "bfs", "1025"},
           {kBuiltKernels + "local_arrays", "1025"}}) {
    SCOPED_TRACE(shell_line(command));
    expect_lines_add_up(report_of(command));
  }
}

std::string counting_loop(unsigned rounds) {
  return fmt::format(
      ".block 128\n  MOV R1, {}\nloop:\n  IADD R1, R1, -1\n  FADD R2, R4, 1\n  ISETP.GT P0, R1, "
      "0\n  @P0 BRA loop\n  EXIT\n",
      rounds);
}

TEST_F(PageCounts, AShortLaunchsPipelineHasEverySlot) {
  write_file("k.s", counting_loop(100));
  const Page page = report_of({"k.s"});
  const nlohmann::json& stretches = page.detail["kernels"][0]["pipeline"]["stretches"];
  ASSERT_EQ(stretches.size(), 1);
  ASSERT_GT(stretches[0]["cycles"], 2048);
  const size_t stalls = page.detail["stalls"].size();
  std::vector<uint64_t> slots(stalls + 2);
  for (const std::vector<uint64_t> runs : stretches[0]["runs"]) {
    uint64_t cycles = 0;
    for (size_t i = 0; i < runs.size(); i += 4) {
      cycles += runs[i];
      slots.at(runs[i + 1]) += runs[i];
    }
    EXPECT_EQ(cycles, stretches[0]["cycles"]);
  }
  const nlohmann::json& total = page.stats["total"];
  for (size_t i = 1; i < stalls; ++i)
    EXPECT_EQ(slots[i], total["stalls"][page.detail["stalls"][i].get<std::string>()]);
  EXPECT_GT(slots[stalls + 1], 0);
  EXPECT_EQ(slots[stalls + 1], total["dual_issues"]);
  EXPECT_EQ(slots[stalls] + slots[stalls + 1], total["issued_slots"]);
  EXPECT_EQ(stretches[0]["stays"].size(), 4 * 5);
}

TEST_F(PageCounts, ALongLaunchsPipelineIsSpreadOverItOrIsTheWindowAskedFor) {
  write_file("k.s", ".grid 4\n" + counting_loop(4000));
  const Page page = report_of({"k.s"});
  const nlohmann::json& stretches = page.detail["kernels"][0]["pipeline"]["stretches"];
  ASSERT_THAT(stretches.size(), testing::AllOf(testing::Ge(4), testing::Le(8)));
  EXPECT_GT(stretches.back()["start"].get<double>(),
            0.75 * page.stats["kernels"][0]["end"].get<double>());

  const Page window = report_of({"--kernel", "1", "--sm", "3", "--cycles", "50000:50299", "k.s"});
  const nlohmann::json& pipeline = window.detail["kernels"][0]["pipeline"];
  EXPECT_EQ(pipeline["sm"], 3);
  EXPECT_EQ(pipeline["stretches"].at(0)["start"], 50000);
  EXPECT_EQ(pipeline["stretches"][0]["cycles"], 300);

  write_file("k.s", kCountedKernel);
  EXPECT_EQ(report_of({"--sm", "9", "k.s"}).detail["kernels"][0]["pipeline"], nullptr);
  EXPECT_THAT(smx({"run", "--report", "page.html", "--kernel", "other", "k.s"}).err,
              testing::HasSubstr("error: --report: no launch matches --kernel"));
}

TEST_F(PageCounts, TheTimelineHasEveryBlockInBoundedRoom) {
  for (const uint64_t grid : {100, 40000}) {
    write_file("k.s", fmt::format(".grid {}\n  EXIT\n", grid));
    const Page page = report_of({"k.s"});
    uint64_t blocks = 0;
    uint64_t spans = 0;
    for (const nlohmann::json& sm : page.detail["timeline"]["sms"]) {
      for (const std::vector<uint64_t> slot : sm) {
        uint64_t free = page.stats["kernels"][0]["start"];
        for (size_t i = 0; i < slot.size(); i += 6, ++spans) {
          ASSERT_GE(slot[i], free);
          free = slot[i] + slot[i + 1];
          blocks += slot[i + 4];
        }
        EXPECT_LE(free, page.stats["kernels"][0]["end"]);
      }
    }
    EXPECT_EQ(blocks, grid);
    EXPECT_THAT(spans,
                testing::AllOf(testing::Ge(std::min<uint64_t>(grid, 10000)), testing::Le(30000)));
  }
}

TEST_F(PageCounts, AHugeKernelStillAddsUpInUnderTenMiB) {
  std::string text;
  for (int i = 0; i < 22000; ++i) text += "  FADD R1, R1, 1  // " + std::string(370, 'x') + "\n";
  write_file("k.s", text + "  EXIT\n");
  const Page page = report_of({"k.s"});
  EXPECT_LT(std::filesystem::file_size("page.html"), 10 << 20);
  EXPECT_THAT(page.detail["kernels"][0]["code"]["notes"].dump(),
              testing::HasSubstr("of the 22,001 instructions"));
  expect_lines_add_up(page);
}

TEST_F(PageCounts, SaysWhatToDoWhereCudaLinesAreMissing) {
  const auto listing_of = [](const std::string& file, const std::string& location) {
    const PtxModule module(".version 7.0\n.target sm_75\n.address_size 64\n" + file +
                               "\n.entry k() {\n" + location + "\n\ttrap;\n}\n",
                           "k.ptx");
    LoadedKernel kernel;
    kernel.image = module.translate("k", {});
    for (const uint64_t word : kernel.image.code) kernel.instructions.push_back(decode(word));
    profiler::KernelProfile profile;
    profile.instructions.resize(kernel.instructions.size());
    profile.kernel = std::make_shared<LoadedKernel>(kernel);
    profiler::SourceTexts texts;
    return profiler::list_kernel(profile, texts, 100, {});
  };
  using testing::ElementsAre;
  using testing::HasSubstr;
  const profiler::Listing plain = listing_of("", "");
  EXPECT_THAT(plain.notes, ElementsAre(HasSubstr("add -lineinfo")));
  EXPECT_EQ(plain.origin.at(plain.machine.at(0).origin.value_or(0)).text, "trap;");
  EXPECT_THAT(listing_of(R"(.file 1 "k.cu")", ".loc 1 2 0").notes,
              ElementsAre(HasSubstr("k.cu is not there")));

  // This program is older than the file, which is as an editor on Windows saves it.
  write_file("k.cu", "\xEF\xBB\xBFone\r\ntwo\r\n");
  const profiler::Listing edited = listing_of(R"(.file 1 "k.cu")", ".loc 1 2 0");
  EXPECT_THAT(edited.notes, ElementsAre(HasSubstr("k.cu is newer than the program")));
  EXPECT_EQ(edited.cuda.at(1).text, "one");
  EXPECT_EQ(edited.cuda.at(2).text, "two");
}

TEST_F(PageCounts, EveryFigureHasOneDefinitionWhichTheDocsHaveToo) {
  EXPECT_EQ(smx({"counters"}).out, read_file(SMX_SOURCE_DIR "/docs/counters.md"))
      << "Run: smx counters > docs/counters.md";
  std::map<std::string, unsigned> defined;
  write_file("k.s", kCountedKernel);
  const Page page = report_of({"k.s"});
  for (const nlohmann::json& group : page.detail["glossary"]) {
    for (const nlohmann::json& row : group["definitions"]) {
      ++defined[row["key"]];
      EXPECT_NE(row["unit"], "");
    }
  }
  for (const auto& [key, value] : page.summary["kernels"][0]["figures"].items())
    EXPECT_EQ(defined[key], 1) << key;
  for (const std::string key : page.detail["kernels"][0]["code"]["columns"])
    EXPECT_EQ(defined[key], 1) << key;
  nlohmann::json counters = page.stats["total"];
  counters.update(page.stats["total"]["stalls"]);
  counters.erase("stalls");
  for (const auto& [key, value] : counters.items()) EXPECT_EQ(defined[key], 1) << key;
}

}  // namespace
}  // namespace smx::test
