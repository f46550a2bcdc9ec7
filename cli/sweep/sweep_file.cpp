// Reads the TOML form of a sweep.
#include <toml++/toml.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "arch/host/files.h"
#include "arch/nearest_name.h"
#include "cli/sweep/description.h"
#include "cli/sweep/text.h"

namespace smx::sweep {
namespace {

constexpr int64_t kFileFormat = 1;
constexpr size_t kMaxFileBytes = size_t{1} << 20;
constexpr unsigned kMaxKeyParts = 32;

// toml++ 3.3 has undefined behaviour on some letters outside quotes, and recurses without limit on
// a dotted key, so neither reaches it. A comment may be in any encoding.
std::string screened(std::string text, const std::string& path) {
  if (text.size() > kMaxFileBytes) throw Error("{}: a sweep file may have at most 1 MiB", path);
  if (text.find('\0') != std::string::npos)
    throw Error("{}:1: this is not UTF-8 text; it may have been saved as UTF-16", path);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  unsigned line = 1;
  unsigned dots = 0;
  char within = 0;  // The mark that opened a string or a comment.
  bool escaped = false;
  for (char& letter : text) {
    const bool is_ascii = static_cast<unsigned char>(letter) < 0x80;
    if (letter == '\n') {
      ++line;
      dots = 0;
      within = 0;
    } else if (within == '#') {
      if (!is_ascii) letter = '?';
    } else if (within != 0) {
      if (letter == within && !escaped) within = 0;
    } else if (!is_ascii) {
      throw Error(
          "{}:{}: only strings and comments may have characters outside ASCII; look for a "
          "curly quote or a no-break space",
          path, line);
    } else if (letter == '#' || letter == '"' || letter == '\'') {
      within = letter;
    } else if (letter == ',' || letter == '=') {
      dots = 0;
    } else if (letter == '.' && ++dots >= kMaxKeyParts) {
      throw Error("{}:{}: a key may have at most {} parts", path, line, kMaxKeyParts);
    }
    escaped = within == '"' && letter == '\\' && !escaped;
  }
  return text;
}

class FileReader {
 public:
  explicit FileReader(const std::string& path) : path_(path) {
    description_.home = std::filesystem::absolute(path).parent_path();
  }

  Description read() {
    const toml::table root = parse();
    const toml::node* format = root.get("format");
    if (format == nullptr)
      throw Error("{}:1: the file must start with `format = {}`", path_, kFileFormat);
    if (format->value_exact<int64_t>() != kFileFormat)
      throw Error("{}: this smx reads only `format = {}`", place(*format), kFileFormat);
    check_keys(root, {"format", "programs", "program", "gpus", "set", "variant", "baseline",
                      "model", "max_cycles", "timeout"});

    for (const toml::node* line : items(root, "programs"))
      description_.programs.push_back(parse_subject(single(*line), description_.home));
    for (const toml::node* program : items(root, "program")) read_program(*program);
    if (description_.programs.empty())
      throw Error("{}: there is no `programs = [...]` and no [[program]]", path_);
    for (const toml::node* gpu : items(root, "gpus")) description_.gpus.push_back(single(*gpu));
    description_.axes = read_axes(root);
    for (const toml::node* variant : items(root, "variant")) read_variant(*variant);
    description_.baseline = value(root, "baseline");
    if (root.contains("model")) description_.model = value(root, "model");
    description_.max_cycles = value(root, "max_cycles");
    description_.timeout = value(root, "timeout");
    return description_;
  }

 private:
  toml::table parse() const {
    try {
      return toml::parse(screened(read_file(path_), path_));
    } catch (const toml::parse_error& error) {
      throw Error("{}:{}: {}", path_, error.source().begin.line, error.description());
    }
  }

  std::string place(const toml::node& node) const {
    return fmt::format("{}:{}", path_, node.source().begin.line);
  }

  void check_keys(const toml::table& table, const std::vector<std::string>& known) const {
    for (const auto& [key, node] : table) {
      if (std::ranges::count(known, key.str()) == 0) {
        throw Error("{}: there is no key '{}' here; the nearest is '{}' (keys: {})", place(node),
                    key.str(), nearest_name(key.str(), known), joined(known, ", "));
      }
    }
  }

  const toml::table& as_table(const toml::node& node, std::string_view header) const {
    if (!node.is_table()) throw Error("{}: expected a table, as in {}", place(node), header);
    return *node.as_table();
  }

  Given single(const toml::node& node) const {
    if (!node.is_value()) throw Error("{}: expected a single value", place(node));
    if (const auto text = node.value_exact<std::string>()) {
      if (text->find('\0') != std::string::npos) throw Error("{}: text has a NUL", place(node));
      return {*text, place(node)};
    }
    if (const auto number = node.value_exact<int64_t>())
      return {std::to_string(*number), place(node)};
    std::ostringstream text;
    text << toml::toml_formatter(node);
    return {text.str(), place(node)};
  }

  Given value(const toml::table& table, std::string_view key) const {
    const toml::node* node = table.get(key);
    return node == nullptr ? Given() : single(*node);
  }

  // A single value stands for a list of one.
  std::vector<const toml::node*> items(const toml::table& table, std::string_view key) const {
    const toml::node* node = table.get(key);
    if (node == nullptr) return {};
    if (!node->is_array()) return {node};
    std::vector<const toml::node*> nodes;
    for (const toml::node& item : *node->as_array()) nodes.push_back(&item);
    if (nodes.empty() && key != "inputs") throw Error("{}: '{}' is empty", place(*node), key);
    return nodes;
  }

  void read_program(const toml::node& node) {
    const toml::table& table = as_table(node, "[[program]]");
    check_keys(table, {"command", "name", "group", "inputs"});
    if (!table.contains("command")) throw Error("{}: a program needs a `command`", place(node));
    Subject program = parse_subject(value(table, "command"), description_.home);
    program.name = value(table, "name").text;
    program.group = value(table, "group").text;
    if (table.contains("inputs")) {
      program.inputs.emplace();
      for (const toml::node* input : items(table, "inputs"))
        program.inputs->push_back(single(*input).text);
    }
    description_.programs.push_back(std::move(program));
  }

  void read_variant(const toml::node& node) {
    const toml::table& table = as_table(node, "[[variant]]");
    check_keys(table, {"name", "set", "best_of"});
    const Given best_of = value(table, "best_of");
    const Variant variant{std::string(trimmed(value(table, "name").text)), read_axes(table),
                          best_of.text, place(node)};
    if (variant.name.empty() || variant.name.find_first_of(",=") != std::string::npos)
      throw Error("{}: a variant needs a `name`, with no comma or equals sign", variant.place);
    if (!variant_names_.insert(variant.name).second)
      throw Error("{}: the variant '{}' is there twice", variant.place, variant.name);
    if (!best_of.text.empty() && find_axis(variant.axes, best_of.text) == nullptr)
      throw Error("{}: this variant's `set` has no '{}'", best_of.place, best_of.text);
    description_.variants.push_back(variant);
  }

  using PlacedAxes = std::vector<std::pair<toml::source_position, Axis>>;

  void collect_axes(const toml::table& table, const std::string& prefix, PlacedAxes& axes) const {
    for (const auto& [name, node] : table) {
      const std::string key = prefix + std::string(name.str());
      if (const toml::table* inner = node.as_table()) {
        collect_axes(*inner, key + ".", axes);
        continue;
      }
      Axis axis{key, {}, place(node), description_.home};
      for (const toml::node* item : items(table, name.str())) axis.add(single(*item).text);
      axes.emplace_back(node.source().begin, std::move(axis));
    }
  }

  // In the order of the file, which a table does not keep.
  std::vector<Axis> read_axes(const toml::table& owner) const {
    PlacedAxes placed;
    if (const toml::node* set = owner.get("set")) collect_axes(as_table(*set, "[set]"), "", placed);
    std::sort(placed.begin(), placed.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    std::vector<Axis> axes;
    for (const auto& [position, axis] : placed) {
      if (find_axis(axes, axis.key) != nullptr)
        throw Error("{}: {} is set twice", axis.place, axis.key);
      axes.push_back(axis);
    }
    return axes;
  }

  std::string path_;
  Description description_;
  std::set<std::string> variant_names_;
};

}  // namespace

Description read_sweep_file(const std::string& path) { return FileReader(path).read(); }

}  // namespace smx::sweep
