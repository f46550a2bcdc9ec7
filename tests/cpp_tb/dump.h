// An FST file, as GTKWave's own converter reads it.
#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "arch/error.h"
#include "arch/host/process.h"

namespace smx::test {

class Dump {
 public:
  static constexpr uint64_t kTicksInCycle = 10;
  using Changes = std::map<uint64_t, std::string>;  // By time.

  explicit Dump(const std::string& file) {
    const Command converters = find_in_path("fst2vcd");
    if (converters.empty()) throw Error("GTKWave is not installed");
    std::istringstream words(output_of({converters.front(), file}));
    std::vector<std::string> scopes{""};
    uint64_t time = 0;
    bool declaring = true;
    for (std::string word, ignored, code, name; words >> word;) {
      if (word == "$scope" && words >> ignored >> name) {
        scopes.push_back(scopes.back() + name + ".");
      } else if (word == "$upscope") {
        scopes.pop_back();
      } else if (word == "$var" && words >> ignored >> ignored >> code >> name) {
        codes[scopes.back() + name] = code;
      } else if (declaring || word[0] == '$') {
        declaring &= word != "$enddefinitions";
      } else if (word[0] == '#') {
        time = std::stoull(word.substr(1));
      } else if (word[0] == 's' || word[0] == 'b') {
        words >> code;
        take(code, time, unescaped(word.substr(1)));
      } else {
        take(word.substr(1), time, word.substr(0, 1));
      }
    }
  }

  const Changes& changes(const std::string& signal) const { return changes_.at(codes.at(signal)); }

  std::string at(const std::string& signal, uint64_t cycle) const {
    const auto after = changes(signal).upper_bound(cycle * kTicksInCycle);
    return after == changes(signal).begin() ? "before the start" : std::prev(after)->second;
  }

  // The first cycle with this value.
  uint64_t when(const std::string& signal, const std::string& value) const {
    for (const auto& [time, taken] : changes(signal)) {
      if (taken == value) return time / kTicksInCycle;
    }
    throw Error("{} is never '{}'", signal, value);
  }

  uint64_t first_cycle() const { return changes("sm.clock").begin()->first / kTicksInCycle; }
  uint64_t last_cycle() const { return changes("sm.clock").rbegin()->first / kTicksInCycle; }

  std::map<std::string, std::string> codes;  // By the name that a view gives a signal.

 private:
  void take(const std::string& code, uint64_t time, const std::string& value) {
    Changes& changes = changes_[code];
    if (changes.empty() || changes.rbegin()->second != value) changes[time] = value;
  }

  // The converter writes a blank as \040.
  static std::string unescaped(std::string text) {
    for (size_t at = 0; (at = text.find("\\040", at)) != std::string::npos;)
      text.replace(at, 4, " ");
    return text;
  }

  std::map<std::string, Changes> changes_;
};

}  // namespace smx::test
