// Presets, settings files and overrides, and the message for each kind of mistake.
#include "arch/settings.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "arch/error.h"

namespace smx {
namespace {

using testing::HasSubstr;
using Overrides = std::vector<std::string>;

class SettingsFile {
 public:
  explicit SettingsFile(const std::string& text)
      : path(fmt::format("{}{} my gpu.toml", testing::TempDir(), getpid())) {
    std::ofstream(path, std::ios::binary) << text;
  }
  ~SettingsFile() { std::remove(path.c_str()); }
  const std::string path;
};

std::string error_of(const std::string& gpu, const Overrides& overrides = {}) {
  try {
    load_settings(gpu, overrides);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Settings, Presets) {
  EXPECT_THAT(preset_names(), testing::IsSupersetOf({"k20", "k40"}));
  const Settings k40 = load_settings("k40", {});
  const Settings k20 = load_settings("k20", {});
  EXPECT_EQ(k40.sm_count, 15);
  EXPECT_EQ(k20.sm_count, 13);
  EXPECT_EQ(k20.name, "k20");
  // Peak MB/s and L2 KB, as the boards are sold.
  EXPECT_EQ(k40.dram_channels * 8 * k40.dram_mts, 288'384);
  EXPECT_EQ(k20.dram_channels * 8 * k20.dram_mts, 208'000);
  EXPECT_EQ(k40.dram_channels * k40.channel_slices * k40.slice_kb, 1536);
  EXPECT_EQ(k20.dram_channels * k20.channel_slices * k20.slice_kb, 1280);
}

TEST(Settings, OverridesBeatTheFileWhichBeatsItsBase) {
  const SettingsFile file(
      "\xef\xbb\xbf"
      "format = 1\r\nbase = 'k20'\r\nscheduler.policy = 'lrr'\r\nscheduler.dual_issue = false\r\n"
      "[sm]\r\ncount = 2\r\nblocks = 8\r\n");
  const Settings settings = load_settings(file.path, {"sm.count=4", "sm.count=3"});
  EXPECT_EQ(settings.clock_mhz, 706);
  EXPECT_EQ(settings.policy, SchedulerPolicy::Lrr);
  EXPECT_FALSE(settings.dual_issue);
  EXPECT_EQ(settings.blocks, 8);
  EXPECT_EQ(settings.sm_count, 3);
  EXPECT_EQ(settings.name, fmt::format("{} my gpu", getpid()));
}

TEST(Settings, EveryNumberTakesItsEndsAndNothingBeyond) {
  Settings settings;
#define SMX_NUMBER(member, key, initial, minimum, maximum, meaning)                       \
  for (const int64_t value : {minimum, maximum}) {                                        \
    change_setting(settings, key, std::to_string(value));                                 \
    EXPECT_EQ(settings.member, value) << key;                                             \
  }                                                                                       \
  for (const int64_t value : {minimum - 1L, maximum + 1L}) {                              \
    EXPECT_THAT(error_of("k40", {fmt::format("{}={}", key, value)}),                      \
                HasSubstr(key " must be a whole number from " #minimum " to " #maximum)); \
  }
#define SMX_SWITCH(...)
#define SMX_OPTION(...)
#include "arch/settings.def"
}

TEST(Settings, RowsReadBackAsOverrides) {
  Overrides overrides;
  const auto k20 = setting_rows(load_settings("k20", {"scheduler.policy=lrr"}));
  overrides.reserve(k20.size());
  for (const SettingRow& row : k20) overrides.push_back(row.key + "=" + row.value);
  const Settings again = load_settings("k40", overrides);
  EXPECT_EQ(again.sm_count, 13);
  EXPECT_EQ(again.policy, SchedulerPolicy::Lrr);
  EXPECT_TRUE(again.dual_issue);
}

TEST(Settings, BadOverrides) {
  const std::pair<Overrides, const char*> cases[] = {
      {{"sm.cuont=1"},
       "--set sm.cuont=1: there is no setting 'sm.cuont'; the nearest is 'sm.count'"},
      {{"dual_issue=false"}, "the nearest is 'scheduler.dual_issue'"},
      {{"sm.count"}, "expected KEY=VALUE"},
      {{"sm.count="}, "from 1 to 64, not ''"},
      {{"sm.count=2x"}, "not '2x'"},
      {{"sm.count=4294967297"}, "not '4294967297'"},
      {{"scheduler.policy=fifo"}, "must be one of gto, lrr, two_level, swl, ccws, mrp, FILE.cpp"},
      {{"scheduler.dual_issue=1"}, "must be one of false, true"},
      {{"sm.schedulers=3"}, "sm.schedulers is 3, but must be a power of two"},
      {{"sm.schedulers=1"}, "sm.warps is 64, but must be a multiple of 1 from 2 to 32"},
      {{"sm.warps=4"}, "from 8 to 64"},
      {{"sm.warps=62"}, "a multiple of 4"},
      {{"sm.registers=2304"}, "a multiple of 1024"},
      {{"sm.alu_lanes=16"}, "32 when sm.shared_alu is true"},
      {{"sm.alu_lanes=8", "sm.shared_alu=false"}, "latency.alu is 9, but must be at least 11"},
      {{"sm.fp64_lanes=8"}, "latency.fp64 is 10, but must be at least 11"},
      {{"latency.sfu=10"}, "at least 11 when sm.sfu_lanes is 8"},
      {{"latency.shuffle=10"}, "at least 11 when sm.sfu_lanes is 8"},
      {{"shared.size_kb=24"}, "16, 32 or 48"},
      {{"shared.bank_bytes=6"}, "a power of two"},
      {{"l2.slice_kb=48"}, "a power of two"},
  };
  for (const auto& [overrides, message] : cases) {
    EXPECT_THAT(error_of("k40", overrides), HasSubstr(message));
  }
}

TEST(Settings, BadFiles) {
  const std::pair<std::string, const char*> cases[] = {
      {"", ":1: the file must start with `format = 1`"},
      {"\nformat = 2", ":2: this smx reads only `format = 1`"},
      {"format = 1\nbase = 'k41'", ":2: there is no GPU preset 'k41'; the nearest is 'k40'"},
      {"format = 1\n[sm]\n\nwraps = 8",
       ":4: there is no setting 'sm.wraps'; the nearest is 'sm.warps'"},
      {"format = 1\nsm.count = 1.5", ":2: sm.count must be a whole number from 1 to 64, not '1.5'"},
      {"format = 1\nsm.count = [1]", ":2: 'sm.count' must have a single value"},
      {"format = 1\nsm.count.x = 1", ":2: 'sm.count' must have a single value"},
      {"format = 1\n[sm", ":2: "},
      {"format = 1 # caf\xe9\ns\xef\xbb\xafm.count = 1", ":2: only a comment may have characters"},
      {"format = 1\nsm.schedulers = 3", ": sm.schedulers is 3"},
      {std::string(40000, '#'), ": a settings file may have at most 32768 bytes"},
  };
  for (const auto& [text, message] : cases) {
    const SettingsFile file(text);
    EXPECT_THAT(error_of(file.path), HasSubstr(file.path + message));
  }
  EXPECT_THAT(error_of("absent.toml"), HasSubstr("cannot read absent.toml: No such file"));
  EXPECT_THAT(error_of("K20"), HasSubstr("no GPU preset 'K20'; the nearest is 'k20'"));
}

}  // namespace
}  // namespace smx
