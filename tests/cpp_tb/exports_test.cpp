// --konata, --perfetto, --trace and --diagram, as a user gives them.
#include <nlohmann/json.hpp>
#include <set>

#include "tests/cpp_tb/dump.h"
#include "tests/cpp_tb/programs.h"

namespace smx::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using Exports = CommandTest;
using CudaExports = CudaTest;

std::vector<std::string> fields_of(const std::string& text, char separator) {
  std::vector<std::string> fields;
  std::istringstream stream(text);
  for (std::string field; std::getline(stream, field, separator);) fields.push_back(field);
  return fields;
}

struct KonataRow {
  std::string label;
  std::map<std::string, uint64_t> starts;  // Of stages and waits.
  std::vector<size_t> producers;
  uint64_t end = 0;
};

// It holds the log to the format's rules: numbers in sequence, and no command outside a life.
std::vector<KonataRow> read_konata(const std::string& file) {
  const std::vector<std::string> lines = fields_of(read_file(file), '\n');
  EXPECT_EQ(lines.at(0), "Kanata\t0004");
  std::vector<KonataRow> rows;
  uint64_t cycle = 0;
  for (const std::string& line : std::span(lines).subspan(1)) {
    const std::vector<std::string> fields = fields_of(line, '\t');
    const uint64_t number = std::stoull(fields.at(1));
    EXPECT_EQ(fields.size(), fields[0][0] == 'C' ? 2 : 4) << line;
    if (fields[0][0] == 'C') {
      cycle += number;
      continue;
    }
    if (fields[0] == "I" && number == rows.size()) rows.emplace_back();
    KonataRow& row = rows.at(number);
    EXPECT_EQ(row.end, 0) << line;
    if (fields[0] == "L" && fields[2] == "0") row.label = fields[3];
    if (fields[0] == "S") row.starts.emplace(fields[3], cycle);
    if (fields[0] == "W") row.producers.push_back(std::stoull(fields[2]));
    if (fields[0] == "R") row.end = cycle;
  }
  for (const KonataRow& row : rows) EXPECT_NE(row.end, 0) << row.label;
  return rows;
}

// Slices by process and thread. It checks that those of one thread do not overlap.
std::multimap<std::string, json> read_timeline(const std::string& file) {
  std::map<unsigned, std::string> names;
  std::map<unsigned, int64_t> free_at;
  std::multimap<std::string, json> slices;
  const json timeline = json::parse(read_file(file));
  for (const json& event : timeline.at("traceEvents")) {
    const unsigned thread = event.at("tid");
    if (event.at("ph") == "M") {
      if (event["args"].contains("name")) names[thread] = event["args"]["name"];
      continue;
    }
    const auto nanoseconds = [&](const char* key) {
      return std::llround(1000 * event.at(key).get<double>());
    };
    EXPECT_LE(free_at[thread], nanoseconds("ts")) << event;
    free_at[thread] = nanoseconds("ts") + nanoseconds("dur");
    slices.emplace(names.at(event.at("pid")) + "/" + names.at(thread), event);
  }
  return slices;
}

TEST_F(Exports, AreTheSameFromEveryModel) {
  std::set<std::string> outputs;
  for (const char* model : {"sc", "rtl", "cosim"}) {
    const std::string said =
        smx_run({"--model", model, "--set", "sm.count=4", "--sm", "1", "--threads", "2", "--konata",
                 "k.log", "--perfetto", "p.json", "--trace", "t.txt", "--diagram", "30"},
                kSaxpy);
    outputs.insert(said.substr(said.find("Pipeline of")) + read_file("k.log") +
                   read_file("p.json") + read_file("t.txt"));
  }
  EXPECT_EQ(outputs.size(), 1);
}

TEST_F(Exports, HoldEveryInstructionOfTheSm) {
  smx_run({"--set", "sm.count=1", "--stats", "s.json", "--konata", "k.log", "--trace", "t.txt"},
          kSaxpy);
  const json total = json::parse(read_file("s.json"))["total"];
  EXPECT_EQ(read_konata("k.log").size(), total["warp_instructions"]);
  const std::string trace = read_file("t.txt");
  EXPECT_EQ(count_of(trace, "\n"), total["warp_instructions"]);
  EXPECT_EQ(count_of(trace, " port=1 "), total["dual_issues"]);
  EXPECT_EQ(
      count_of(trace, " pc=11 lanes=ffffffff\tFFMA R7, R6, c[0][0x44], R7\tsaxpy.s:26\tsaxpy\n"),
      4000 / 32);

  std::string of_warp;
  for (const std::string& line : fields_of(trace, '\n')) {
    if (line.find(" warp=5 ") != std::string::npos) of_warp.append(line) += '\n';
  }
  smx_run({"--set", "sm.count=1", "--warp", "5", "--trace", "t.txt"}, kSaxpy);
  EXPECT_EQ(read_file("t.txt"), of_warp);
}

// The latencies are those of docs/microarchitecture.md.
TEST_F(Exports, KonataGetsStagesWaitsAndDependences) {
  smx_tour({"--konata", "k.log", "--wave", "w.fst"});
  const std::vector<KonataRow> rows = read_konata("k.log");
  ASSERT_EQ(rows.size(), 12);
  const KonataRow& multiply = rows[3];
  const uint64_t t = Dump("w.fst").when("sm.partition0.dispatch_port0.pc", "3");
  EXPECT_EQ(multiply.label, "w0 3: IMAD R4, R0, R2, R8");
  using Starts = std::map<std::string, uint64_t>;
  EXPECT_EQ(multiply.starts,
            (Starts{{"dep", t - 8}, {"Is", t}, {"Op", t + 1}, {"X", t + 5}, {"Wb", t + 8}}));
  EXPECT_EQ(multiply.end, t + 9);
  EXPECT_THAT(multiply.producers, ElementsAre(1, 2));

  // The load's user first waits for it, and then sits out what its three
  // further passes have left of their replays.
  const KonataRow& load = rows[4];
  EXPECT_EQ(load.starts.at("Xp"), t + 6);
  EXPECT_EQ(rows[5].starts.at("rep"), load.end);
  EXPECT_EQ(rows[5].starts.at("Is"), load.end + 34 + 2 * 14 - 3);
  EXPECT_THAT(rows[5].producers, ElementsAre(4));
  EXPECT_EQ(rows[10].starts.at("Is"), rows[9].end);
  EXPECT_EQ(count_of(read_file("k.log"), "passes: 4\n"), 2);

  // An instruction that issues in a window is shown whole.
  const uint64_t miss = rows[9].starts.at("Is");
  smx_tour({"--konata", "k.log", "--cycles", fmt::format("{0}:{0}", miss)});
  const std::vector<KonataRow> part = read_konata("k.log");
  ASSERT_EQ(part.size(), 1);
  EXPECT_EQ(part[0].starts, rows[9].starts);
  EXPECT_EQ(part[0].end, rows[9].end);
}

TEST_F(Exports, TheDiagramFitsATerminal) {
  write_file("chain.s", "MOV R0, 1\nFADD R1, R0, R0\nMUFU.RCP R2, R0\nFMUL R3, R1, R2\nEXIT\n");
  const std::string said = smx_run({"--diagram", "4"}, "chain.s");
  EXPECT_THAT(said, HasSubstr("MOV R0, 1                      ffffIOOOOXXXW\n"));
  EXPECT_THAT(
      said, HasSubstr("FADD R1, R0, R0                     ddddddddIOOOOXXXW\n"
                      "      +   0   2 MUFU.RCP R2, R0                     ddddddddIOOOOXXXXXW\n"));
  EXPECT_THAT(said,
              HasSubstr("FMUL R3, R1, R2                              ddddddddddIOOOOXXXW\n\n"));
  for (const std::string& line : fields_of(smx_run({"--diagram", "1000"}, kSaxpy), '\n'))
    EXPECT_LE(line.size(), 100) << line;
}

TEST_F(Exports, ThePerfettoTimelineHasTheGridAndEachBlock) {
  smx_run({"--perfetto", "p.json", "--stats", "s.json"}, kSaxpy);
  const auto slices = read_timeline("p.json");
  std::vector<json> stream;
  for (auto [slice, end] = slices.equal_range("Streams/stream 0"); slice != end; ++slice)
    stream.push_back(slice->second);
  EXPECT_EQ(stream.at(0)["name"], "copy to device");
  EXPECT_EQ(stream.at(0)["args"]["bytes"], 16000);
  const json& grid = stream.at(2);
  const json kernel = json::parse(read_file("s.json"))["kernels"][0];
  EXPECT_EQ(grid["name"], "saxpy");
  EXPECT_EQ(grid["args"]["cycles"], kernel["cycles"]);
  EXPECT_NEAR(grid["dur"], kernel["cycles"].get<double>() / 745, 0.001);
  std::set<unsigned> blocks;
  for (const auto& [track, slice] : slices) {
    if (!track.starts_with("SM ")) continue;
    blocks.insert(slice["args"]["block"].get<unsigned>());
    EXPECT_GE(slice["ts"], grid["ts"]);
    EXPECT_LT(slice["dur"], grid["dur"]);
  }
  EXPECT_EQ(blocks.size(), 16);
  EXPECT_EQ(slices.count("SM 00/block slot 01"), 1);
}

// Child grids overlap, and their parents' blocks are suspended and resume.
TEST_F(CudaExports, ShowNestedGridsAndChooseAKernelByItsSourceName) {
  const Result result =
      smx({"run", "--perfetto", "p.json", "--stats", "s.json", kBuiltKernels + "refine"});
  ASSERT_EQ(result.status, 0) << result.err;
  const json kernels = json::parse(read_file("s.json"))["kernels"];
  size_t grids = 0;
  size_t children = 0;
  std::map<uint64_t, uint64_t> blocks;  // By launch, those that ended less those of the grid.
  for (const auto& [track, slice] : read_timeline("p.json")) {
    const json& arguments = slice["args"];
    grids += arguments.count("parent");
    children += track.starts_with("Child grids/depth ") ? 1 : 0;
    if (arguments.contains("parent"))
      blocks[arguments["launch"]] -= arguments["blocks"].get<uint64_t>();
    if (!arguments.value("suspended", true)) ++blocks[arguments["launch"]];
  }
  EXPECT_EQ(grids, kernels.size());
  EXPECT_GT(children, 1);
  for (const auto& [launch, missing] : blocks) EXPECT_EQ(missing, 0) << "launch " << launch;

  smx_run({"--kernel", "refine", "--trace", "t.txt"}, kBuiltKernels + "refine");
  const std::string trace = read_file("t.txt");
  EXPECT_THAT(trace, HasSubstr("\trefine.cu:"));
  EXPECT_EQ(count_of(trace, " launch=1 "), count_of(trace, "\trefine\n"));
}

TEST_F(Exports, AUsersNamesStayText) {
  const std::string name = "a\tb\n\"c\\n\xff.s";
  write_file(name, kTour);
  smx_run({"--konata", "k.log", "--trace", "t.txt", "--wave", "w.fst"}, name);
  EXPECT_EQ(read_konata("k.log").size(), 12);
  EXPECT_EQ(count_of(read_file("k.log"), "tour a?b?\"c/n\xff.s:"), 12);
  for (const std::string& line : fields_of(read_file("t.txt"), '\n'))
    EXPECT_EQ(fields_of(line, '\t').size(), 4) << line;
}

}  // namespace
}  // namespace smx::test
