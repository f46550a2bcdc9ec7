// Blocks are saved at random cycles and resumed elsewhere, and no result may change.
#include <random>
#include <utility>

#include "sc_models/chip/context_switch.h"
#include "sc_models/functional/functional_device.h"
#include "tests/sm/policies.h"
#include "tests/soak/machine_program.h"

namespace smx::test {
namespace {

// Moves blocks between the places that the chip gave them and others in the SM's upper half, and
// hides that from the chip. It suits two blocks of up to 4 warps, 24 registers and 8 KB.
class Mover final : public SmModel {
 public:
  Mover(std::unique_ptr<SmModel> sm, const Settings& settings, unsigned& moves)
      : sm_(std::move(sm)), far_warp_(settings.schedulers == 1 ? 10 : 33), moves_(moves) {}

  const SmOutputs& step(const SmInputs& from_chip) override {
    SmInputs inputs = from_chip;
    if (inputs.launch != nullptr) inputs.launch = &note(*inputs.launch);
    if (!switch_.active()) start_next_sequence();
    const bool switching = switch_.active();
    if (switching) switch_.feed(inputs);
    outputs_ = sm_->step(inputs);
    if (switching) switch_.observe(outputs_);
    hide_places();
    if (switching) outputs_.issue[0].fetch = Lookup::Hit;  // So that the chip does not sleep.
    return outputs_;
  }
  void reset() override { sm_->reset(); }
  void watch_writes() override { sm_->watch_writes(); }

 private:
  static constexpr unsigned kFarBlock = 8;
  // Local memory gets another address for the same bytes, which L1 cannot know.
  static constexpr uint64_t kFarLocal = uint64_t{1} << 60;

  enum class Phase : uint8_t { Running, Saving, Restoring };
  struct Block {
    std::vector<WarpLaunch> warps;
    bool running = false;
    bool far = false;
  };

  const WarpLaunch& note(const WarpLaunch& given) {
    WarpLaunch launch = given;
    launch.shared_base = 8192 * launch.block;
    Block& block = blocks_.at(launch.block);
    if (launch.block_warps != 0) block = {};
    block.warps.push_back(launch);
    block.running = block.warps.size() == block.warps[0].block_warps;
    return block.warps.back();
  }

  BlockPlace place() const {
    BlockPlace place{blocks_[moving_].warps, 24, 8192};
    if (!blocks_[moving_].far) return place;
    for (WarpLaunch& warp : place.warps) {
      warp.shared_base += 32768;
      warp.register_base = far_warp_ == 33 ? 128 + warp.warp * 24 : warp.register_base + 96;
      warp.block += kFarBlock;
      warp.warp += far_warp_;
      warp.local_base += kFarLocal;
    }
    return place;
  }

  void start_next_sequence() {
    const Phase ended = std::exchange(phase_, Phase::Running);
    if (ended == Phase::Restoring) return switch_.thaw();
    if (ended == Phase::Saving) {
      SavedBlock saved = switch_.take_saved();
      if (saved.warps.empty()) return;
      ++moves_;
      blocks_[moving_].far = !blocks_[moving_].far;
      switch_.restore(place(), std::move(saved));
      phase_ = Phase::Restoring;
    } else if (ended_ != 0) {  // No dirty line may stay under the other address.
      flushed_for_ = std::exchange(ended_, 0);
      switch_.restore({}, {});
    } else if (moving_ = random_() % 2; blocks_[moving_].running && random_() % 100 == 0) {
      switch_.save(place());
      phase_ = Phase::Saving;
    }
  }

  void hide_places() {
    const auto home = [&](uint8_t& warp) { warp -= warp >= far_warp_ ? far_warp_ : 0; };
    for (IssueProbe& issue : outputs_.issue) home(issue.warp);
    home(outputs_.memory_warp);
    if (outputs_.access != nullptr) {
      outputs_.access = &(access_ = *outputs_.access);
      home(access_.warp);
    }
    if (outputs_.request != nullptr) {
      outputs_.request = &(request_ = *outputs_.request);
      request_.address &= ~kFarLocal;
    }
    ended_ |= (outputs_.blocks_done | outputs_.blocks_done >> kFarBlock) & 3;
    for (const unsigned slot : SetBits(ended_)) blocks_[slot].running = false;
    outputs_.blocks_done = switch_.active() ? 0 : std::exchange(flushed_for_, 0);
  }

  std::unique_ptr<SmModel> sm_;
  unsigned far_warp_;
  unsigned& moves_;
  std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::array<Block, 2> blocks_;
  unsigned moving_ = 0;
  uint32_t ended_ = 0;  // Block slots, of which the chip hears only after a flush.
  uint32_t flushed_for_ = 0;
  Phase phase_ = Phase::Running;
  ContextSwitch switch_;
  SmOutputs outputs_;
  AccessProbe access_;
  MemoryRequest request_;
};

class MovingBench : public Bench {
 public:
  MovingBench(Overrides overrides, unsigned& moves, const std::string& plugin = "libsmx_rtl.so")
      : Bench((overrides.emplace_back("sm.blocks=2"), overrides), plugin,
              [&moves](std::unique_ptr<SmModel> sm, const Settings& settings) {
                return std::make_unique<Mover>(std::move(sm), settings, moves);
              }) {}
};

// Memory must end up as the functional model leaves it.
void run_random_programs(Bench& bench, unsigned first_seed, unsigned max_threads,
                         unsigned programs = 6) {
  for (unsigned seed = first_seed; seed < first_seed + programs; ++seed) {
    soak::Dice dice(seed);
    soak::Sketch sketch;
    write_machine_program(sketch, dice,
                          {.blocks = dice.between(1, 5), .threads = dice.between(1, max_threads)});
    const std::string program = sketch.text(sketch.everything());
    const AssemblyRun expected =
        run_assembly(*make_functional_device(bench.device().settings(), {}), program);
    const AssemblyRun got = bench.run(program);
    for (const Program::Buffer& buffer : expected.buffers)
      ASSERT_EQ(got.values(buffer.name), expected.values(buffer.name)) << "seed " << seed;
  }
}

TEST(ContextPort, RandomProgramsGiveTheSameResults) {
  unsigned moves = 0;
  MovingBench bench({"l1.cache_global=true", "l2.latency=20"}, moves);
  run_random_programs(bench, 600'000, 128);
  EXPECT_GT(moves, 100U);
}

TEST(ContextPort, AWarpWithTwoPathsIsSavedOnceItHasOne) {
  unsigned moves = 0;
  MovingBench bench({"scheduler.dual_path=true", "l2.latency=20"}, moves);
  run_random_programs(bench, 650'000, 64);
  EXPECT_GT(moves, 50U);
}

TEST(ContextPort, WorksWithOneScheduler) {
  unsigned moves = 0;
  MovingBench bench(small_sm(), moves, "libsmx_rtl_small.so");
  run_random_programs(bench, 700'000, 64);
  EXPECT_GT(moves, 100U);
}

TEST_P(EveryPolicy, LetsFrozenBlocksDrainAndResume) {
  unsigned moves = 0;
  MovingBench bench(GetParam().on_small_sm(), moves, "libsmx_rtl_small.so");
  run_random_programs(bench, 700'000, 64, 2);
  EXPECT_GT(moves, 10U);
}

// Both blocks' counters have the same lock, and it is held most of the time.
TEST(ContextPort, ABlockTakesNoLockAway) {
  unsigned moves = 0;
  MovingBench bench({}, moves);
  bench.run(R"(
    .grid 2
    .block 96
    .registers 24
    .shared 8192
    .buffer out u32 2
    .param out
    .expect out = 288, 288
        STS [0], RZ
        BAR 0
        MOV R4, 3
    again:
        LDSLK R0, P0, [0]
        IADD R0, R0, 1
        @P0 STSUL [0], R0
        @!P0 BRA again
        IADD R4, R4, -1
        ISETP.NE P1, R4, 0
        @P1 BRA again
        WARPSYNC -1
        BAR 1
        LDS R0, [0]
        S2R R2, SR_CTAID.X
        ISCADD.CC R2, R2, c[0][out], 2
        IADD.X R3, RZ, c[0][out+4]
        STG [R2], R0
        EXIT)");
  EXPECT_GT(moves, 20U);
}

}  // namespace
}  // namespace smx::test
