// Reads a GPU's settings from a preset or a TOML file, and from KEY=VALUE overrides.
#include <toml++/toml.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <sstream>

#include "arch/error.h"
#include "arch/nearest_name.h"
#include "arch/settings.h"

namespace smx {
namespace {

constexpr int64_t kFormat = 1;
constexpr size_t kMaxFileBytes = 32 * 1024;

struct Preset {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kPresets{
#include "presets.inc"  // Made from arch/presets/ by CMake.
};

// Runs `action`, and puts `place` before the message of any Error.
template <typename Action>
void at_place(const std::string& place, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    throw Error("{}: {}", place, error.what());
  }
}

std::string place_of(const std::string& file, const toml::source_region& source) {
  return fmt::format("{}:{}", file, source.begin.line);
}

std::string text_of(const toml::node& node) {
  if (const auto text = node.value_exact<std::string>()) return *text;
  if (const auto number = node.value_exact<int64_t>()) return std::to_string(*number);
  std::ostringstream text;
  text << toml::toml_formatter(node);
  return text.str();
}

std::string read_file(const std::string& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  std::string text(kMaxFileBytes + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    throw Error("cannot read {}: {}", path, std::strerror(errno));
  }
  if (text.size() > kMaxFileBytes) {
    throw Error("{}: a settings file may have at most {} bytes", path, kMaxFileBytes);
  }
  return text;
}

// Only a comment has any use for other characters, and some lead toml++ 3.3 to undefined behaviour.
std::string as_ascii(std::string_view text, const std::string& file) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::string ascii(text);
  unsigned line = 1;
  bool in_comment = false;
  for (char& letter : ascii) {
    line += letter == '\n' ? 1 : 0;
    in_comment = letter != '\n' && (in_comment || letter == '#');
    if (static_cast<unsigned char>(letter) < 0x80) continue;
    if (!in_comment)
      throw Error("{}:{}: only a comment may have characters outside ASCII", file, line);
    letter = '?';
  }
  return ascii;
}

toml::table parse(std::string_view text, const std::string& file) {
  try {
    return toml::parse(as_ascii(text, file));
  } catch (const toml::parse_error& error) {
    throw Error("{}: {}", place_of(file, error.source()), error.description());
  }
}

void apply_entry(Settings& settings, const std::string& key, const toml::node& node,
                 const std::string& file) {
  at_place(place_of(file, node.source()), [&] {
    if (node.is_table() || node.is_array()) throw Error("'{}' must have a single value", key);
    change_setting(settings, key, text_of(node));
  });
}

Settings read_preset(const std::string& name);

Settings read_toml(std::string_view text, const std::string& file) {
  const toml::table root = parse(text, file);
  const toml::node* format = root.get("format");
  if (format == nullptr) throw Error("{}:1: the file must start with `format = {}`", file, kFormat);
  if (format->value_exact<int64_t>() != kFormat) {
    throw Error("{}: this smx reads only `format = {}`", place_of(file, format->source()), kFormat);
  }

  Settings settings;
  if (const toml::node* base = root.get("base")) {
    at_place(place_of(file, base->source()), [&] { settings = read_preset(text_of(*base)); });
  }
  for (const auto& [name, node] : root) {
    if (const toml::table* table = node.as_table()) {
      for (const auto& [key, value] : *table) {
        apply_entry(settings, fmt::format("{}.{}", name.str(), key.str()), value, file);
      }
    } else if (name != "format" && name != "base") {
      apply_entry(settings, std::string(name.str()), node, file);
    }
  }
  return settings;
}

Settings read_preset(const std::string& name) {
  std::string names;
  for (const Preset& preset : kPresets) {
    if (preset.name == name) return read_toml(preset.text, name + ".toml");
    names.append(names.empty() ? "" : ", ").append(preset.name);
  }
  throw Error("there is no GPU preset '{}'; the nearest is '{}' (presets: {})", name,
              nearest_name(name, preset_names()), names);
}

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  names.reserve(kPresets.size());
  for (const Preset& preset : kPresets) names.emplace_back(preset.name);
  return names;
}

Settings load_settings(const std::string& gpu, const std::vector<std::string>& overrides) {
  constexpr std::string_view kSuffix = ".toml";
  const bool is_file = gpu.ends_with(kSuffix);
  Settings settings = is_file ? read_toml(read_file(gpu), gpu) : read_preset(gpu);
  settings.name = gpu.substr(gpu.find_last_of('/') + 1);
  if (is_file) settings.name.resize(settings.name.size() - kSuffix.size());
  if (!settings.policy_file.empty() && !settings.policy_file.starts_with('/'))
    settings.policy_file.insert(0, gpu, 0, gpu.find_last_of('/') + 1);  // It lies beside the file.

  for (const std::string& change : overrides) {
    at_place("--set " + change, [&] {
      const size_t equals = change.find('=');
      if (equals == std::string::npos) throw Error("expected KEY=VALUE, such as sm.count=1");
      change_setting(settings, change.substr(0, equals), change.substr(equals + 1));
    });
  }
  at_place(overrides.empty() ? gpu : gpu + " with --set", [&] { check_settings(settings); });
  return settings;
}

}  // namespace smx
