// --wave, as a user gives it.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "arch/settings.h"
#include "tests/cpp_tb/dump.h"
#include "tests/cpp_tb/programs.h"

namespace smx::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Wave = CommandTest;

// Returns how many rows the view has.
unsigned expect_signals_exist(const std::string& view_file, const Dump& dump) {
  std::istringstream view(read_file(view_file));
  unsigned rows = 0;
  for (std::string line; std::getline(view, line);) {
    if (!line.starts_with("+{")) continue;
    EXPECT_TRUE(dump.codes.contains(line.substr(line.find("} ") + 2))) << line;
    ++rows;
  }
  return rows;
}

// In every signal of the scope `sm`, and in all cycles of `part`.
void expect_same_values(const Dump& whole, const Dump& part) {
  for (const auto& [signal, code] : part.codes) {
    if (!signal.starts_with("sm.") || signal == "sm.clock") continue;
    const auto expect_same_at = [&, name = signal](uint64_t cycle) {
      if (cycle >= part.first_cycle() && cycle <= part.last_cycle()) {
        ASSERT_EQ(part.at(name, cycle), whole.at(name, cycle)) << name << " in cycle " << cycle;
      }
    };
    for (const Dump* dump : {&whole, &part}) {
      for (const auto& [time, value] : dump->changes(signal))
        expect_same_at(time / Dump::kTicksInCycle);
    }
  }
}

TEST_F(Wave, TheViewHasAGroupForEachUnitOfEveryPreset) {
  for (const std::string& preset : preset_names()) {
    EXPECT_THAT(smx_run({"--gpu", preset, "--wave", "a b.fst"}, kSaxpy), HasSubstr("a b.gtkw'\n"));
    const Settings settings = load_settings(preset, {});
    EXPECT_GT(expect_signals_exist("a b.gtkw", Dump("a b.fst")), 2 * settings.warps);
    const std::string view = read_file("a b.gtkw");
    for (unsigned i = 0; i <= settings.schedulers; ++i) {
      for (const char* group : {"Scheduler {}", "Dispatch port {}.0", "Dispatch port {}.1",
                                "Scoreboard {}", "Register bank {}.0", "Register bank {}.3",
                                "ALU {}", "FP64 {}", "SFU {}", "Shuffle {}"}) {
        const std::string title = fmt::format(fmt::runtime(group), i);
        EXPECT_EQ(count_of(view, "\n-" + title + "\n") != 0, i < settings.schedulers) << title;
      }
    }
    EXPECT_THAT(view, HasSubstr("\n-Shared/L1 array\n"));
    EXPECT_EQ(count_of(view, "\n-Shared ALU 0\n") != 0, settings.shared_alu);
  }
  EXPECT_FALSE(std::filesystem::exists("cache/smx/rtl")) << "SystemC's waveform needs no RTL";
}

// The cycles follow from docs/microarchitecture.md.
TEST_F(Wave, FollowsInstructionsThroughTheUnits) {
  smx_tour({"--wave", "w.fst"});
  const Dump dump("w.fst");
  const auto unit = [&](const std::string& signal, uint64_t cycle) {
    return dump.at("sm.partition0." + signal, cycle);
  };
  const uint64_t t =
      dump.when("sm.partition0.dispatch_port0.instruction", "w0 IMAD R4, R0, R2, R8");
  EXPECT_EQ(dump.at("sm.cycle", t), std::to_string(t));
  EXPECT_EQ(dump.at("sm.kernel", t), "tour");
  EXPECT_EQ(unit("scheduler.stall", t - 1), "dependency");
  EXPECT_EQ(unit("scheduler.stalled_on", t - 1), "w0 IMAD R4, R0, R2, R8");
  EXPECT_EQ(unit("warp_table.w0", t - 1), "dependency");
  EXPECT_EQ(unit("scoreboard.w0", t - 1), "R2");
  EXPECT_EQ(unit("alu.result", t - 1).substr(0, 26), "w0 R2=0 100 200 300 0 100 ");
  EXPECT_EQ(unit("register_bank0.write", t - 1), "w0 R2");
  EXPECT_EQ(unit("warp_table.w0", t), "ready");
  EXPECT_EQ(unit("scheduler.stall", t), "");
  EXPECT_EQ(unit("dispatch_port0.pc", t), "3");
  EXPECT_EQ(unit("dispatch_port0.source", t), "tour.s:8");
  EXPECT_EQ(unit("dispatch_port1.instruction", t), "w0 LDS R5, [R2]");
  EXPECT_EQ(unit("scoreboard.w0", t + 1), "R4 R5");

  // R0, R2 and R8 share a bank. R0 is reused from the SHL, and the load's R2 is the IMAD's.
  EXPECT_EQ(unit("register_bank0.read", t + 1), "w0 R2");
  EXPECT_EQ(unit("register_bank0.read", t + 2), "w0 R8");
  EXPECT_EQ(unit("register_bank0.read", t + 3), "");
  EXPECT_EQ(unit("scheduler.stall", t + 1), "register_bank");
  EXPECT_EQ(unit("alu.instruction", t + 6), "w0 IMAD R4, R0, R2, R8");
  EXPECT_EQ(unit("alu.instruction", t + 7), "");

  const uint64_t pass = dump.when("sm.data_array.event", "shared");
  EXPECT_EQ(pass, t + 6);
  EXPECT_EQ(dump.at("sm.data_array.instruction", pass), "w0 LDS R5, [R2]");
  const uint64_t last = dump.when("sm.data_array.pass", "4");
  EXPECT_EQ(dump.at("sm.data_array.event", last), "shared conflict");
  EXPECT_EQ(dump.at("sm.data_array.event", last + 1), "");
  EXPECT_EQ(unit("warp_table.w0", dump.when("sm.partition0.scheduler.stall", "replay")), "replay");

  // Eight lanes take a warp in four cycles.
  const uint64_t sfu = dump.when("sm.partition0.sfu.instruction", "w0 MUFU.RCP R9, R5");
  EXPECT_NE(unit("sfu.instruction", sfu + 3), "");
  EXPECT_EQ(unit("sfu.instruction", sfu + 4), "");
}

// One test, since the first run builds the traced RTL.
TEST_F(Wave, TheRtlHasTheSameValuesUnderTheSameNamesAndItsOwnWires) {
  setenv("XDG_CACHE_HOME", SMX_BINARY_DIR "/tests/cache", 1);
  setenv("SMX_RTL_OPTIMISE", "-O0", 1);
  const auto totals = [](Command options) {
    options.insert(options.end(), {"--stats", "stats.json"});
    smx_run(options, kSaxpy);
    return nlohmann::json::parse(read_file("stats.json")).at("total");
  };
  const nlohmann::json untraced = totals({});
  for (const std::string model : {"sc", "rtl", "cosim"})
    EXPECT_EQ(totals({"--model", model, "--sm", "2", "--wave", model + ".fst"}), untraced) << model;
  EXPECT_EQ(read_file("sc.gtkw"), read_file("rtl.gtkw"));
  EXPECT_EQ(read_file("sc.gtkw"), read_file("cosim.gtkw"));
  const Dump sc("sc.fst");
  const Dump rtl("rtl.fst");
  EXPECT_EQ(sc.first_cycle(), rtl.first_cycle());
  EXPECT_EQ(sc.last_cycle(), rtl.last_cycle());
  expect_same_values(rtl, sc);

  const std::string partition = "rtl.g_partition[1].u_partition.";
  const uint64_t t = sc.when("sm.partition1.dispatch_port0.instruction", "w1 LDG R6, [R2]");
  EXPECT_EQ(rtl.at(partition + "issue", t), "01");
  EXPECT_EQ(rtl.at(partition + "first.opcode", t), "LDG");
  EXPECT_EQ(rtl.at(partition + "stall", sc.when("sm.partition1.scheduler.stall", "memory")),
            "memory");
  EXPECT_EQ(std::stoull(rtl.at("rtl.cycle_i", t), nullptr, 2), t);
  EXPECT_EQ(rtl.changes(partition + "clk_i"), sc.changes("sm.clock"));

  // A window's first cycle has every wire, and not only those that changed.
  smx_run(
      {"--model", "cosim", "--sm", "2", "--cycles", fmt::format("{0}:{0}", t), "--wave", "one.fst"},
      kSaxpy);
  const Dump one("one.fst");
  for (const auto& [signal, code] : rtl.codes) {
    ASSERT_EQ(one.changes(signal).begin()->first, t * Dump::kTicksInCycle) << signal;
  }
  expect_same_values(sc, one);
  EXPECT_EQ(one.at(partition + "first.word", t), rtl.at(partition + "first.word", t));
  EXPECT_EQ(one.at("systemc.partition1.dispatch_port0.instruction", t), "w1 LDG R6, [R2]");
}

TEST_F(Wave, AWindowIsThatPartOfTheWhole) {
  smx_tour({"--wave", "whole.fst"});
  const Dump whole("whole.fst");
  const uint64_t start = whole.first_cycle();
  const uint64_t conflict = whole.when("sm.data_array.pass", "3");
  const uint64_t asleep = whole.when("sm.data_array.event", "fill") - 20;
  for (const uint64_t first : {start + 1, conflict, asleep}) {
    smx_tour({"--wave", "part.fst", "--kernel", "tour", "--cycles",
              fmt::format("{}:+{}", first, first - start + 9), "--mark",
              std::to_string(first + 5)});
    const Dump part("part.fst");
    EXPECT_EQ(part.first_cycle(), first);
    EXPECT_EQ(part.last_cycle(), first + 9);
    expect_same_values(whole, part);
    EXPECT_THAT(read_file("part.gtkw"), HasSubstr(fmt::format(" {0}000 {0}000\n", first + 5)));
  }
}

TEST_F(Wave, LeavesAViewThatTheUserSaved) {
  write_file("w.gtkw", "[*] The user's own\n");
  EXPECT_THAT(smx_tour({"--wave", "w.fst"}), HasSubstr("The view is your own"));
  EXPECT_EQ(read_file("w.gtkw"), "[*] The user's own\n");
  EXPECT_EQ(Dump("w.fst").changes("sm.kernel").begin()->second, "tour");
}

TEST_F(Wave, EndsWithTheInstructionThatFaulted) {
  write_file("bad.s", ".kernel bad\nMOV R2, 0\nMOV R3, 0\nSTG [R2], R2\nEXIT\n");
  expect_refusal(smx({"run", "--wave", "w.fst", "--konata", "k.log", "bad.s"}), "bad.s:4");
  const Dump dump("w.fst");
  EXPECT_EQ(dump.when("sm.data_array.instruction", "w0 STG [R2], R2"), dump.last_cycle());
  EXPECT_THAT(read_file("k.log"), HasSubstr("STG [R2], R2"));
}

// A copy of smx finds G80's RTL where it looks for Kepler's, so the twins soon differ.
TEST_F(Wave, ALockStepDifferenceLeavesOneUnasked) {
  namespace fs = std::filesystem;
  for (const char* name : {"bin", "lib", "temporary", "work"}) fs::create_directory(name);
  fs::copy_file(kSmx, "bin/smx");
  fs::create_symlink(SMX_BINARY_DIR "/lib/libsmx_rtl_small.so", "lib/libsmx_rtl.so");
  setenv("TMPDIR", (folder() + "/temporary").c_str(), 1);
  fs::current_path("work");
  const Result result = run({"../bin/smx", "run", "--model", "cosim", "--threads", "2", kSaxpy});
  expect_refusal(result, "lock-step difference in cycle ");
  EXPECT_TRUE(fs::is_empty("."));

  const std::string files = fs::directory_iterator("../temporary")->path() / "twins";
  const uint64_t cycle = std::stoull(result.err.substr(result.err.find("in cycle ") + 9));
  EXPECT_THAT(result.err, AllOf(HasSubstr(fmt::format("around cycle {} on SM 0: gtkwave '", cycle)),
                                HasSubstr("/twins.gtkw'\n")));
  EXPECT_THAT(read_file(files + ".gtkw"), AllOf(HasSubstr(fmt::format(" {0}000 {0}000\n", cycle)),
                                                HasSubstr("\n-Differences\n")));
  expect_signals_exist(files + ".gtkw", Dump(files + ".fst"));
}

TEST_F(Wave, RefusesBadOptionsBeforeTheRun) {
  std::filesystem::create_directory("taken.gtkw");
  write_file("mine.cu", "source");
  const std::vector<std::pair<Command, std::string>> cases{
      {{"--wave", "w.fst", "--sm", "15"}, "--sm: '15' is not a whole number from 0 to 14"},
      {{"--wave", "w.fst", "--cycles", "100"}, "is not FIRST:LAST"},
      {{"--wave", "w.fst", "--cycles", "9:8"}, "ends before it starts"},
      {{"--wave", "w.fst", "--cycles", "1:x"}, "--cycles: 'x'"},
      {{"--wave", "w.fst", "--cycles", "+1:+5", "--mark", "+6"}, "--mark: +6 is outside"},
      {{"--wave", "w.fst", "--kernel", "0"}, "--kernel: '0'"},
      {{"--wave", "w.fst", "--model", "rtl", "--rtl-sms", "1-2"}, "--rtl-sms leaves out"},
      {{"--wave", "w.fst", "--warp", "1"}, "--warp needs"},
      {{"--wave", "taken.fst"}, "cannot write taken.gtkw"},
      {{"--mark", "5"}, "--mark needs --wave"},
      {{"--cycles", "5:6"}, "--cycles needs"},
      {{"--diagram", "0"}, "--diagram: '0'"},
      {{"--model", "func", "--perfetto", "p.json"}, "--perfetto needs --model sc, rtl or cosim"},
      {{"--konata", "absent/k.log"}, "cannot write absent/k.log"},
      {{"--trace", "mine.cu"}, "will not replace mine.cu"},
      {{"--stats", "a.json", "--perfetto", "./a.json"}, "--stats and --perfetto both name"}};
  for (auto [words, message] : cases) {
    words.insert(words.begin(), "run");
    words.push_back(kSaxpy);
    const Result result = smx(words);
    expect_refusal(result, message);
    EXPECT_EQ(result.out, "") << message;
  }
}

TEST_F(Wave, AnEmptyWindowIsAnErrorThatSaysWhereToLook) {
  write_file("tour.s", kTour);
  write_file("w.fst", "old");
  const std::vector<std::pair<Command, std::string>> cases{
      {{"--kernel", "other"}, "no launch matches --kernel other; the run had 1 launch, of tour"},
      {{"--kernel", "2"}, "no launch matches --kernel 2"},
      {{"--sm", "3"}, "SM 3 got no block; try --sm 0"},
      {{"--cycles", "900000:"}, "nothing is in the window; kernels ran in cycles "}};
  for (auto [words, message] : cases) {
    words.insert(words.begin(), {"run", "--wave", "w.fst"});
    words.push_back("tour.s");
    const Result result = smx(words);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("error: --wave: " + message));
    EXPECT_EQ(read_file("w.fst"), "old");
  }
}

// A limit on the size of files fails a write as a full disk does.
TEST_F(Wave, AFullDiskIsAnErrorThatSparesTheOldFiles) {
  const Command files{"w.fst", "k.log", "p.json", "t.txt"};
  for (const std::string& file : files) write_file(file, "old");
  const Result result =
      run({"sh", "-c", R"((trap '' XFSZ; ulimit -f 1; "$@"; echo "status $?") 2>&1 | cat)", "sh",
           kSmx, "run", "--wave", files[0], "--konata", files[1], "--perfetto", files[2], "--trace",
           files[3], kSaxpy});
  EXPECT_THAT(result.out, AllOf(HasSubstr("status 1"), Not(HasSubstr("gtkwave"))));
  for (const std::string& file : files) {
    EXPECT_THAT(result.out, HasSubstr(file + ": File too large"));
    EXPECT_EQ(read_file(file), "old");
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator("."), {}), files.size());
}

}  // namespace
}  // namespace smx::test
