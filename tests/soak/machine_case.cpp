#include "tests/soak/machine_case.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "arch/host/process.h"
#include "cpp_tb/lock_step.h"
#include "cpp_tb/rtl_plugin.h"
#include "runtime/run_program.h"
#include "sc_models/chip/chip.h"
#include "sc_models/functional/functional_device.h"
#include "sc_models/sm/sm.h"
#include "tests/soak/machine_program.h"
#include "tests/soak/memory_delays.h"
#include "toolchain/assembly/assembler.h"
#include "toolchain/assembly/disassembler.h"

namespace smx::soak {
namespace {

constexpr uint64_t kMaxCycles = 20'000'000;

// A setting that may vary, with the limits of its row.
struct Knob {
  std::string_view key;
  uint32_t least;
  uint32_t most;
  std::vector<std::string_view> words;
};

// The RTL's size is fixed when it is built, and one grid has no use for queues.
bool is_fixed(const Knob& knob) {
  constexpr std::array kPrefixes{"gpu.",         "limits.",      "host.",         "grids.",
                                 "nested.",      "sm.count",     "sm.warps",      "sm.schedulers",
                                 "sm.register",  "sm.alu_lanes", "sm.shared_alu", "sm.fp64_lanes",
                                 "sm.sfu_lanes", "dram.size_mb"};
  return std::ranges::any_of(kPrefixes,
                             [&](const char* start) { return knob.key.starts_with(start); });
}

std::vector<Knob> knobs() {
  const auto words_of = []<typename Type>(Type) -> std::vector<std::string_view> {
    if (std::is_same_v<Type, SchedulerPolicy>)
      return {"gto", "lrr", "two_level", "swl", "ccws", "mrp"};
    return {"immediate", "batch"};
  };
  std::vector<Knob> all{
#define SMX_NUMBER(member, key, initial, least, most, meaning) {key, least, most, {}},
#define SMX_SWITCH(member, key, ...) {key, 0, 0, {"false", "true"}},
#define SMX_OPTION(member, key, type, ...) {key, 0, 0, words_of(type{})},
#include "arch/settings.def"
  };
  std::erase_if(all, is_fixed);
  return all;
}

std::string random_value(const Knob& knob, Dice& dice) {
  if (!knob.words.empty()) return std::string(knob.words[dice.below(knob.words.size())]);
  // A chip at its slowest would only make the SM wait longer.
  if (knob.key == "dram.rate_mts") return std::to_string(dice.between(2000, 20000));
  if (knob.key == "dram.efficiency") return std::to_string(dice.between(50, 100));
  const bool is_short_wait = knob.most == 1000 && knob.key.starts_with("dram.");
  const uint32_t most = std::min(knob.most, is_short_wait ? 40 : std::max(256U, 64 * knob.least));
  return std::to_string(
      dice.any_of({knob.least, most, (knob.least + most) / 2, dice.between(knob.least, most)}));
}

// These would leave a long run's SM mostly idle.
bool slows_issue(const Knob& knob) {
  return knob.key == "scheduler.issue_interval" || knob.key == "sm.blocks" ||
         knob.key == "blocks.policy" || knob.key.starts_with("dram.");
}

Shape long_shape(Dice& dice, const Settings& settings) {
  const unsigned blocks = dice.any_of({4U, 8U});
  const unsigned threads = settings.warps / blocks * kWarpSize;
  return {.blocks = blocks,
          .threads = threads,
          .registers = std::max(16U, settings.registers / (blocks * threads) / 4 * 4),
          .shared_bytes = std::max(settings.shared_kb * 1024 / blocks, 256 + 16 * threads),
          .statements = dice.between(100, 600),
          .rounds = settings.warps / 2,
          .access_odds = dice.any_of({100U, 200U, 400U}),
          .control_odds = dice.any_of({20U, 50U, 200U}),
          .burst_odds = 40};
}

Shape short_shape(Dice& dice, const Settings& settings) {
  Shape shape{.blocks = dice.between(1, 4),
              .threads = dice.between(1, dice.any_of({32U, 64U, 128U, 256U})),
              .shared_bytes = max_shared_bytes(settings) / dice.any_of({1U, 3U}),
              .statements = dice.between(20, 120),
              .rounds = dice.any_of({1U, 1U, 2U}),
              .access_odds = dice.any_of({2U, 3U, 6U, 12U}),
              .control_odds = dice.any_of({4U, 10U, 30U})};
  switch (dice.below(16)) {
    case 0:  // More blocks than slots.
      shape = {.blocks = dice.between(17, 40), .threads = dice.between(1, 40), .statements = 30};
      break;
    case 1:  // The largest blocks.
      shape.blocks = dice.between(1, 3);
      shape.threads = max_block_threads(settings) - dice.below(40);
      shape.shared_bytes = max_shared_bytes(settings);
      shape.statements = 30;
      shape.rounds = 1;
      break;
    case 2:  // More code than the instruction cache holds.
      if (dice.one_in(4))
        shape = {.threads = 64, .statements = 3000, .rounds = 2, .access_odds = 99};
      break;
    default:
      break;
  }
  const unsigned fit = settings.registers / round_up(shape.threads, 4 * kWarpSize) / 8 * 8;
  shape.registers = std::min(
      {dice.any_of({16U, 24U, 32U, 32U, 60U, 252U}), fit, settings.max_thread_registers / 4 * 4});
  return shape;
}

class MachineCase final : public RandomCase {
 public:
  MachineCase(uint32_t seed, const Gpu& gpu)
      : seed_(seed), preset_(gpu.preset), plugin_(gpu.plugin) {
    Dice dice(seed);
    if (preset_.empty()) choose_gpu(dice.below(is_long(seed) ? 40 : 8));
    sketch_.add(Sketch::kAlways, "// --gpu " + preset_);
    overrides_.push_back({Sketch::kAlways, "sm.count=1"});
    if (!is_long(seed) && dice.one_in(8)) add_override("sm.count=2");
    if (gpu.overrides) {
      for (const std::string& text : *gpu.overrides) add_override(text);
    }
    const Settings settings =
        gpu.overrides ? load_settings(preset_, *gpu.overrides) : choose_settings(dice);

    longest_delay_ = is_long(seed) ? dice.any_of({0U, 64U}) : dice.any_of({0U, 8U, 64U, 400U});
    delays_ = sketch_.new_part();
    if (longest_delay_ != 0)
      sketch_.add(delays_, fmt::format("// Replies are up to {} cycles late.", longest_delay_));
    if (!is_long(seed) && dice.one_in(6)) {
      second_launch_ = sketch_.new_part();
      sketch_.add(*second_launch_, "// It runs twice on one chip.");
    }
    write_machine_program(sketch_, dice,
                          is_long(seed) ? long_shape(dice, settings) : short_shape(dice, settings));
  }

  Verdict run(const Kept& kept) const override {
    std::vector<std::string> overrides;
    for (const auto& [part, text] : overrides_) {
      if (sketch_.has(kept, part)) overrides.push_back(text);
    }
    const Settings settings = load_settings(preset_, overrides);
    const Program program = assemble(sketch_.text(kept), "random.s");
    const ProgramResult expected =
        run_program(program, *make_functional_device(settings, {.max_cycles = kMaxCycles}));

    Verdict verdict;
    setenv("SMX_POWER_UP_SEED", std::to_string(1 + seed_ % 1'000'000'000).c_str(), 1);
    const RtlPlugin rtl(plugin_path(plugin_));
    const SmFactory make_sm = [&](const Settings& /*same*/, unsigned sm) {
      const auto describe = [](const Instruction& in, uint32_t pc) { return disassemble(in, pc); };
      auto model = watch_points(
          make_lock_step(make_systemc_sm(settings, sm), rtl.make_sm(settings, sm), sm, describe),
          verdict.points);
      if (longest_delay_ == 0 || !kept[delays_]) return model;
      return delay_memory(std::move(model), seed_ + sm, longest_delay_);
    };
    Chip chip("gpu", settings, {.max_cycles = kMaxCycles}, make_sm, [] { sc_core::sc_start(); });
    for (int launches = second_launch_ && kept[*second_launch_] ? 2 : 1; launches > 0; --launches) {
      const std::string wrong = first_difference(run_program(program, chip), expected);
      if (!wrong.empty()) return Verdict::failed(Failure::WrongResult, wrong);
    }
    verdict.warp_instructions = chip.statistics().total.warp_instructions;
    verdict.cycles = chip.statistics().total.cycles;
    return verdict;
  }

 private:
  void choose_gpu(unsigned roll) {
    preset_ = roll == 0 ? "8800gtx" : roll == 1 ? "gtx480" : "k40";
    plugin_ = fmt::format("libsmx_rtl{}.so", roll == 0 ? "_small" : roll == 1 ? "_fermi" : "");
  }

  void add_override(const std::string& text) {
    overrides_.push_back({sketch_.new_part(), text});
    sketch_.add(overrides_.back().part, "// --set " + text);
  }

  Settings choose_settings(Dice& dice) {
    Settings settings = load_settings(preset_, {});
    const unsigned odds = dice.any_of({1U, 2U, 2U, 5U});
    for (const Knob& knob : knobs()) {
      if (!dice.one_in(odds) || (is_long(seed_) && slows_issue(knob))) continue;
      for (unsigned tries = 0; tries < 64; ++tries) {
        const std::string value = random_value(knob, dice);
        if (!try_setting(settings, knob.key, value)) continue;
        add_override(fmt::format("{}={}", knob.key, value));
        break;
      }
    }
    return settings;
  }

  static bool try_setting(Settings& settings, std::string_view key, const std::string& value) {
    Settings changed = settings;
    change_setting(changed, key, value);
    try {
      check_settings(changed);
    } catch (const Error&) {
      return false;
    }
    settings = changed;
    return true;
  }

  static std::string first_difference(const ProgramResult& got, const ProgramResult& expected) {
    for (size_t i = 0; i < got.buffers.size(); ++i) {
      const auto& [name, type, data] = got.buffers[i];
      const auto& wanted = expected.buffers[i].data;
      if (data == wanted) continue;
      const size_t at = (std::ranges::mismatch(data, wanted).in1 - data.begin()) / type.bytes;
      return fmt::format("{}[{}] is {:#x}, but {:#x} in the functional model", name, at,
                         value_at(data, at, type), value_at(wanted, at, type));
    }
    return "";
  }

  struct Override {
    Part part;
    std::string text;
  };

  uint32_t seed_;
  std::string preset_;
  std::string plugin_;
  std::vector<Override> overrides_;
  unsigned longest_delay_;
  Part delays_;
  std::optional<Part> second_launch_;
};

}  // namespace

std::filesystem::path plugin_path(const std::string& name) {
  const std::filesystem::path folder = environment("SMX_PLUGINS");
  if (!folder.empty() && !is_directory(folder))
    throw Error("SMX_PLUGINS is '{}', which is not a folder", folder.string());
  if (!folder.empty() && exists(folder / name)) return absolute(folder / name);
  return std::filesystem::path(SMX_BINARY_DIR) / "lib" / name;
}

std::unique_ptr<RandomCase> make_machine_case(uint32_t seed, const Gpu& gpu) {
  return std::make_unique<MachineCase>(seed, gpu);
}

}  // namespace smx::soak
