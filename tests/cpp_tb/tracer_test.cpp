// The tracer on a chip of its own, for other RTL, several launches and small limits.
#include "cpp_tb/trace/tracer.h"

#include "cpp_tb/rtl_plugin.h"
#include "cpp_tb/trace/exports.h"
#include "runtime/run_program.h"
#include "sc_models/chip/chip.h"
#include "sc_models/sm/sm.h"
#include "tests/cpp_tb/dump.h"
#include "tests/cpp_tb/programs.h"
#include "tests/soak/machine_case.h"
#include "tests/soak/machine_program.h"
#include "toolchain/assembly/assembler.h"
#include "toolchain/assembly/disassembler.h"

namespace smx::test {
namespace {

class Tracing : public CommandTest {
 protected:
  // One SM, which is in lock-step if there is a plug-in.
  void build(const trace::TraceRequest& request, const std::string& preset = "k40",
             const std::string& plugin = "", std::vector<std::string> overrides = {}) {
    overrides.emplace_back("sm.count=1");
    const Settings settings = load_settings(preset, overrides);
    tracer = std::make_unique<trace::Tracer>(
        settings, request,
        trace::Speller{[](const Instruction& in, uint32_t pc) { return disassemble(in, pc); },
                       [](const std::string& symbol) { return symbol; }});
    const SmFactory make_sm = [&](const Settings& same, unsigned sm) {
      return tracer->attach(sm, make_systemc_sm(same, sm),
                            plugin.empty()
                                ? nullptr
                                : wrap_rtl(RtlPlugin(soak::plugin_path(plugin)).make_sm(same, sm)));
    };
    RunOptions options;
    options.observers = {tracer.get()};
    chip = std::make_unique<Chip>("gpu", settings, options, make_sm, [] { sc_core::sc_start(); });
  }

  void launch(const std::string& text) { run_program(assemble(text, "test.s"), *chip); }

  static Dump dump_of(const trace::WaveFiles& files) {
    write_file("w.fst", files.fst);
    return Dump("w.fst");
  }

  // Lock-step compares only the probes. This compares what each model says of its insides.
  void expect_twins_to_look_alike(const std::string& preset, const std::string& plugin,
                                  const std::vector<std::string>& overrides = {}) {
    build({.wave = true, .konata = true}, preset, plugin, overrides);
    for (uint32_t seed = 1; seed <= 2; ++seed) {
      soak::Dice dice(seed);
      soak::Sketch sketch;
      write_machine_program(sketch, dice, {.blocks = 2, .threads = 128, .statements = 40});
      launch(sketch.text(sketch.everything()));
    }
    const std::string view = tracer->recording().waveform.value().finish({}).view;
    const size_t differences = view.find("-Differences");
    EXPECT_EQ(differences, std::string::npos) << view.substr(differences, 1000);

    const std::vector<const trace::Life*> lives = tracer->recording().pipeline.shown_lives();
    EXPECT_EQ(lives.size(), chip->statistics().total.warp_instructions);
    for (const trace::Life* life : lives) {
      const std::string& text = tracer->code().at(life->pc).text;
      ASSERT_TRUE(life->ended) << text;
      uint64_t previous = life->issue - 1;
      for (const auto& [stage, start] : life->stages())
        ASSERT_LT(std::exchange(previous, start), start) << text;
      for (const size_t producer : life->producers) {
        // Under dual-path execution, a register's last writer may be on the other path.
        if (overrides.empty()) {
          ASSERT_LE(lives.at(producer)->end, life->issue) << text;
        }
      }
    }
  }

  std::function<std::unique_ptr<RtlSm>(std::unique_ptr<RtlSm>)> wrap_rtl = [](auto rtl) {
    return rtl;
  };
  std::unique_ptr<trace::Tracer> tracer;
  std::unique_ptr<Chip> chip;
};

TEST_F(Tracing, TwinsLookAlikeOnKepler) { expect_twins_to_look_alike("k40", "libsmx_rtl.so"); }
TEST_F(Tracing, TwinsLookAlikeOnFermi) {
  expect_twins_to_look_alike("gtx480", "libsmx_rtl_fermi.so");
}
TEST_F(Tracing, TwinsLookAlikeOnG80) {
  expect_twins_to_look_alike("8800gtx", "libsmx_rtl_small.so");
}
TEST_F(Tracing, TwinsLookAlikeWithTwoPathsAndARequestBuffer) {
  expect_twins_to_look_alike("k40", "libsmx_rtl.so",
                             {"scheduler.dual_path=true", "mrpb.enabled=true"});
}

// tests/sm/faults.sed makes R40's result clear R41's bit as well.
TEST_F(Tracing, ADifferenceShowsTheScoreboardBitThatWasClearedEarly) {
  build({}, "8800gtx", "libsmx_rtl_faulty.so");
  EXPECT_THROW(launch(".repeat 30\nMOV R1, 0\n.end\nMOV R40, 1\nMOV R41, 2\nIADD R0, R41, 3\nEXIT"),
               Error);
  ASSERT_NE(tracer->first_difference(), nullptr);
  const auto& [sm, cycle, files] = *tracer->first_difference();
  const Dump dump = dump_of(files);
  EXPECT_EQ(dump.first_cycle(), cycle - trace::Tracer::kCyclesBeforeDifference);
  EXPECT_EQ(dump.last_cycle(), cycle + trace::Tracer::kCyclesAfterDifference);
  EXPECT_EQ(dump.at("systemc.partition0.scoreboard.w0", cycle), "R41");
  EXPECT_EQ(dump.at("sm.partition0.scoreboard.w0", cycle), "");
  EXPECT_EQ(dump.at("systemc.partition0.scheduler.stall", cycle), "dependency");
  EXPECT_EQ(dump.at("sm.partition0.dispatch_port0.instruction", cycle), "w0 IADD R0, R41, 3");
  EXPECT_EQ(count_of(files.view, "{SystemC} systemc.partition0.scoreboard.w0\n"), 1);
  EXPECT_EQ(count_of(files.view, "{SystemC} systemc.partition0.alu"), 0);
}

// Stands in for an RTL whose assertion fails when it first issues.
class AssertingSm final : public RtlSm {
 public:
  explicit AssertingSm(std::unique_ptr<SmModel> sm) : sm_(std::move(sm)) {}
  const SmOutputs& step(const SmInputs& inputs) override {
    const SmOutputs& outputs = sm_->step(inputs);
    if (outputs.issue[0].count != 0) throw Error("{}", inputs.cycle);
    return outputs;
  }
  void reset() override { sm_->reset(); }
  void watch_writes() override { sm_->watch_writes(); }
  void trace_wires(std::string* /*vcd*/) override {}

 private:
  std::unique_ptr<SmModel> sm_;
};

TEST_F(Tracing, AFailedAssertionLeavesTheCyclesBeforeIt) {
  wrap_rtl = [](auto rtl) { return std::make_unique<AssertingSm>(std::move(rtl)); };
  build({}, "k40", "libsmx_rtl.so");
  try {
    launch("NOP\nEXIT");
    FAIL() << "the run went on";
  } catch (const Error& error) {
    ASSERT_NE(tracer->first_difference(), nullptr);
    const auto& [sm, cycle, files] = *tracer->first_difference();
    EXPECT_EQ(std::to_string(cycle), error.what());
    EXPECT_EQ(dump_of(files).last_cycle(), cycle - 1);
  }
}

TEST_F(Tracing, ChoosesAKernelsFirstLaunch) {
  build({.window = {.kernel = "b"}, .wave = true, .issue_trace = true});
  for (const char* name : {"a", "b", "a", "b"}) launch(fmt::format(".kernel {}\nNOP\nEXIT", name));
  const trace::WaveFiles files = tracer->recording().waveform.value().finish({});
  const GridHistory& second = chip->statistics().kernels.at(1).history;
  EXPECT_GE(files.first_cycle, second.start);
  EXPECT_LT(files.last_cycle, chip->statistics().kernels.at(2).history.start);
  EXPECT_EQ(dump_of(files).changes("sm.kernel").size(), 1);
  EXPECT_EQ(count_of(tracer->recording().issue_trace, "\n"), 2);
  EXPECT_EQ(count_of(tracer->recording().issue_trace, " launch=2 "), 2);
}

TEST_F(Tracing, ChoosesALaunchByNumberAndCountsCyclesFromIt) {
  build({.window = {.launch = 3, .first = {2, true}, .last = {4, true}}, .wave = true});
  for (int i = 0; i < 4; ++i) launch("NOP\nEXIT");
  const trace::WaveFiles files = tracer->recording().waveform.value().finish({});
  const GridHistory& third = chip->statistics().kernels.at(2).history;
  EXPECT_GT(tracer->origin(), third.start);
  EXPECT_LT(tracer->origin(), third.end);
  EXPECT_EQ(files.first_cycle - 2, tracer->origin());
  EXPECT_EQ(files.last_cycle - 4, tracer->origin());
}

const std::string kLongLoop = R"(.block 256
  S2R R0, SR_TID.X
  MOV R1, 200
again:
  IMAD R0, R0, R0, R1
  IADD R1, R1, -1
  ISETP.NE P0, R1, 0
  @P0 BRA again
  EXIT)";

TEST_F(Tracing, EachOutputStopsAtItsLimit) {
  constexpr size_t kBytes = 100'000;
  build({.wave = true,
         .issue_trace = true,
         .konata = true,
         .limits = {.file_bytes = kBytes, .konata_instructions = 500}});
  launch(kLongLoop);
  trace::Recording& recording = tracer->recording();
  const trace::WaveFiles files = recording.waveform.value().finish({});
  EXPECT_THAT(files.fst.size(), testing::AllOf(testing::Gt(kBytes / 2), testing::Le(kBytes)));
  EXPECT_EQ(dump_of(files).last_cycle() + 1, recording.waveform_cut);
  EXPECT_THAT(recording.issue_trace.size(),
              testing::AllOf(testing::Gt(kBytes - 2000), testing::Le(kBytes)));
  EXPECT_TRUE(recording.issue_trace_cut);
  EXPECT_THAT(recording.pipeline.shown(), testing::AllOf(testing::Gt(490), testing::Le(500)));
  EXPECT_GT(recording.pipeline_cut, recording.pipeline.shown_lives().back()->issue);
}

TEST_F(Tracing, AWaveformStopsAtItsLimitOfCycles) {
  build({.wave = true, .limits = {.wave_cycles = 50}});
  launch(kLongLoop);
  const trace::WaveFiles files = tracer->recording().waveform.value().finish({});
  EXPECT_EQ(files.last_cycle - files.first_cycle + 1, 50);
  EXPECT_EQ(tracer->recording().waveform_cut, files.last_cycle + 1);
}

}  // namespace
}  // namespace smx::test
