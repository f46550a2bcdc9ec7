// The rows of settings.def at run time: setting one from text, listing them, and checking them.
#include "arch/settings.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <span>

#include "arch/error.h"
#include "arch/lanes.h"
#include "arch/nearest_name.h"

namespace smx {
namespace {

// A value's spellings, in the order of its type's values.
using Words = std::span<const std::string_view>;
constexpr std::array<std::string_view, 2> kSwitchWords{"false", "true"};
constexpr std::array<std::string_view, 6> kPolicyWords{"gto", "lrr",  "two_level",
                                                       "swl", "ccws", "mrp"};
constexpr std::array<std::string_view, 2> kBlockPolicyWords{"immediate", "batch"};
constexpr std::string_view kPolicyKey = "scheduler.policy";  // It also takes FILE.cpp.
constexpr Words words_of(bool /*value*/) { return kSwitchWords; }
constexpr Words words_of(SchedulerPolicy /*value*/) { return kPolicyWords; }
constexpr Words words_of(BlockPolicy /*value*/) { return kBlockPolicyWords; }
constexpr Words words_of(uint32_t /*value*/) { return {}; }

struct Row {
  std::string_view key;
  uint32_t minimum;
  uint32_t maximum;
  Words words;  // Empty for a number.
  std::string_view meaning;
  uint32_t (*get)(const Settings&);
  void (*set)(Settings&, uint32_t);

  std::string allowed() const {
    if (words.empty()) return fmt::format("{} to {}", minimum, maximum);
    std::string list;
    for (const std::string_view word : words) list.append(list.empty() ? "" : ", ").append(word);
    return key == kPolicyKey ? list + ", FILE.cpp" : list;
  }

  std::string text(const Settings& settings) const {
    if (key == kPolicyKey && settings.policy == SchedulerPolicy::User) return settings.policy_file;
    return words.empty() ? std::to_string(get(settings)) : std::string(words[get(settings)]);
  }

  uint32_t parse(std::string_view text) const {
    if (!words.empty()) {
      const auto word = std::find(words.begin(), words.end(), text);
      if (word == words.end()) throw Error("{} must be one of {}, not '{}'", key, allowed(), text);
      return word - words.begin();
    }
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end() || value < minimum || value > maximum) {
      throw Error("{} must be a whole number from {}, not '{}'", key, allowed(), text);
    }
    return value;
  }
};

template <typename Type, Type Settings::*member>
constexpr Row make_row(std::string_view key, uint32_t minimum, uint32_t maximum,
                       std::string_view meaning) {
  return {key,
          minimum,
          maximum,
          words_of(Type{}),
          meaning,
          [](const Settings& settings) { return static_cast<uint32_t>(settings.*member); },
          [](Settings& settings, uint32_t value) { settings.*member = static_cast<Type>(value); }};
}

constexpr std::array kRows{
#define SMX_NUMBER(member, key, initial, minimum, maximum, meaning) \
  make_row<decltype(Settings::member), &Settings::member>(key, minimum, maximum, meaning),
#define SMX_SWITCH(member, key, initial, meaning) SMX_NUMBER(member, key, initial, 0, 0, meaning)
#define SMX_OPTION(member, key, type, initial, meaning) SMX_SWITCH(member, key, initial, meaning)
#include "arch/settings.def"
};

using Number = uint32_t Settings::*;

std::string_view key_of(Number wanted) {
#define SMX_NUMBER(member, key, ...) \
  if (wanted == &Settings::member) return key;
#define SMX_SWITCH(...)
#define SMX_OPTION(...)
#include "arch/settings.def"
  return {};
}

void require(const Settings& settings, Number number, bool holds, std::string_view rule) {
  if (!holds) throw Error("{} is {}, but must be {}", key_of(number), settings.*number, rule);
}

void require_latency(const Settings& settings, Number latency, Number lanes) {
  const uint32_t least = 7 + kWarpSize / settings.*lanes;
  require(settings, latency, settings.*latency >= least,
          fmt::format("at least {} when {} is {}", least, key_of(lanes), settings.*lanes));
}

}  // namespace

void change_setting(Settings& settings, std::string_view key, std::string_view value) {
  if (key == kPolicyKey && value.ends_with(".cpp")) {
    settings.policy = SchedulerPolicy::User;
    settings.policy_file = value;
    return;
  }
  std::vector<std::string> keys;
  for (const Row& row : kRows) {
    if (row.key == key) return row.set(settings, row.parse(value));
    keys.emplace_back(row.key);
  }
  throw Error("there is no setting '{}'; the nearest is '{}'", key, nearest_name(key, keys));
}

void check_settings(const Settings& settings) {
  using S = Settings;
  for (const Number number :
       {&S::schedulers, &S::alu_lanes, &S::fp64_lanes, &S::sfu_lanes, &S::shared_bank_bytes,
        &S::shared_row_bytes, &S::link_bytes, &S::channel_slices, &S::slice_kb, &S::dram_banks,
        &S::dram_row_bytes, &S::register_unit, &S::shared_unit_bytes, &S::group_warps}) {
    require(settings, number, std::has_single_bit(settings.*number), "a power of two");
  }
  const uint32_t schedulers = settings.schedulers;
  const uint32_t each = settings.warps / schedulers;
  require(settings, &S::warps, settings.warps % schedulers == 0 && each >= 2 && each <= 32,
          fmt::format("a multiple of {0} from {1} to {2} when sm.schedulers is {0}", schedulers,
                      2 * schedulers, std::min(32 * schedulers, 64U)));
  require(settings, &S::registers, settings.registers % (256 * schedulers) == 0,
          fmt::format("a multiple of {} when sm.schedulers is {}", 256 * schedulers, schedulers));
  require(settings, &S::alu_lanes, !settings.shared_alu || settings.alu_lanes == kWarpSize,
          "32 when sm.shared_alu is true");
  for (const Number number : {&S::shared_kb, &S::max_shared_kb})
    require(settings, number, settings.*number % 16 == 0, "16, 32 or 48");
  require(settings, &S::shared_kb, settings.shared_kb <= settings.max_shared_kb,
          fmt::format("at most limits.shared_kb, which is {}", settings.max_shared_kb));
  require(settings, &S::shared_bank_bytes,
          settings.shared_bank_bytes == 4 || settings.shared_row_bytes == 256,
          "4 when shared.row_bytes is less than 256");
  require_latency(settings, &S::alu_latency, &S::alu_lanes);
  require_latency(settings, &S::fp64_latency, &S::fp64_lanes);
  require_latency(settings, &S::sfu_latency, &S::sfu_lanes);
  require_latency(settings, &S::shuffle_latency, &S::sfu_lanes);
}

std::vector<SettingRow> setting_rows(const Settings& settings) {
  std::vector<SettingRow> rows;
  rows.reserve(kRows.size());
  for (const Row& row : kRows) {
    rows.push_back(
        {std::string(row.key), row.text(settings), row.allowed(), std::string(row.meaning)});
  }
  return rows;
}

}  // namespace smx
