// A GPU's settings, one member for each row of settings.def.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace smx {

enum class SchedulerPolicy : uint8_t { Gto, Lrr, TwoLevel, Swl, Ccws, Mrp, User };
enum class BlockPolicy : uint8_t { Immediate, Batch };

struct Settings {
  std::string name = "k40";
  std::string policy_file;  // With SchedulerPolicy::User.
#define SMX_NUMBER(member, key, initial, minimum, maximum, meaning) uint32_t member = initial;
#define SMX_SWITCH(member, key, initial, meaning) bool member = initial;
#define SMX_OPTION(member, key, type, initial, meaning) type member = type::initial;
#include "arch/settings.def"
};

// `gpu` is a preset's name or FILE.toml, and each override is KEY=VALUE. Throws Error.
Settings load_settings(const std::string& gpu, const std::vector<std::string>& overrides);

// Throws Error if there is no such key, or the value is not one that its row allows.
void change_setting(Settings& settings, std::string_view key, std::string_view value);

// Throws Error if values that are each in range do not make a GPU together.
void check_settings(const Settings& settings);

std::vector<std::string> preset_names();

// A row of settings.def as text, for --help and the docs.
struct SettingRow {
  std::string key;
  std::string value;
  std::string allowed;  // Such as "1 to 64" or "gto, lrr".
  std::string meaning;
};
std::vector<SettingRow> setting_rows(const Settings& settings);

}  // namespace smx
