// The waveform, as GTKWave's own converter reads it.
#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "arch/error.h"
#include "arch/host/files.h"
#include "arch/host/process.h"

namespace smx::test {
namespace {

using testing::HasSubstr;
using testing::IsSupersetOf;

// A VCD file's signals, by the names that a view gives them, and the values that each took.
class Dump {
 public:
  explicit Dump(const std::string& vcd) {
    std::istringstream words(vcd);
    std::vector<std::string> scopes;
    for (std::string word, ignored, code, name, range; words >> word;) {
      if (word == "$scope" && words >> ignored >> name) {
        scopes.push_back((scopes.empty() ? "" : scopes.back()) + name + ".");
      } else if (word == "$upscope") {
        scopes.pop_back();
      } else if (word == "$var" && words >> ignored >> ignored >> code >> name >> range) {
        codes_[scopes.back() + name + (range == "$end" ? "" : range)] = code;
      } else if (word.size() == kLabelBits + 1 && word[0] == 'b' && words >> code) {
        labels_[code].insert(text_of(word.substr(1)));
      }
    }
  }

  bool has(const std::string& signal) const { return codes_.contains(signal); }

  std::set<std::string> labels(unsigned scheduler, const char* name) const {
    return labels_.at(codes_.at(fmt::format("TOP.sm_tb.g_scheduler[{}].u_labels.{}[{}:0]",
                                            scheduler, name, kLabelBits - 1)));
  }

 private:
  static constexpr size_t kLabelBits = 112;

  static std::string text_of(const std::string& bits) {
    std::string text;
    for (size_t i = 0; i < bits.size(); i += 8) {
      text += static_cast<char>(std::stoi(bits.substr(i, 8), nullptr, 2));
    }
    return text.substr(0, text.find(' '));
  }

  std::map<std::string, std::string> codes_;
  std::map<std::string, std::set<std::string>> labels_;
};

nlohmann::json run_saxpy(const std::string& model, Command options) {
  options.insert(options.begin(), {SMX_BINARY_DIR "/bin/smx", "run", "--model", model});
  options.insert(options.end(), {"--stats", "stats.json", SMX_SOURCE_DIR "/kernels/saxpy.s"});
  EXPECT_THAT(output_of(options), HasSubstr("PASS"));
  return nlohmann::json::parse(read_file("stats.json")).at("total");
}

// One test, since the first run builds the traced RTL.
TEST(Waveform, ShowsFourSchedulersIssuingInAPreparedView) {
  const std::filesystem::path folder = SMX_BINARY_DIR "/tests/cpp_tb/a wave";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  std::filesystem::current_path(folder);
  setenv("XDG_CACHE_HOME", SMX_BINARY_DIR "/tests/cache", 1);
  const Command converters = find_in_path("fst2vcd");
  ASSERT_FALSE(converters.empty()) << "GTKWave is not installed";

  EXPECT_EQ(run_saxpy("cosim", {"--wave", "w.fst"}), run_saxpy("sc", {}));
  const Dump dump(output_of({converters.front(), "w.fst"}));
  for (unsigned scheduler = 0; scheduler < 4; ++scheduler) {
    EXPECT_THAT(dump.labels(scheduler, "first"), IsSupersetOf({"S2r", "Ldg", "Ffma", "Exit"}));
    EXPECT_THAT(dump.labels(scheduler, "stall"), IsSupersetOf({"Dependency", "Memory"}));
    EXPECT_THAT(
        dump.labels(scheduler, "warp_and_pc"),
        IsSupersetOf({fmt::format("w{}:0", scheduler), fmt::format("w{}:d", scheduler + 4)}));
  }

  std::istringstream view(read_file("w.gtkw"));
  unsigned shown = 0;
  for (std::string line; std::getline(view, line);) {
    if (!line.starts_with("+{")) continue;
    EXPECT_TRUE(dump.has(line.substr(line.find("} ") + 2))) << line;
    ++shown;
  }
  EXPECT_GT(shown, 16);

  write_file("w.gtkw", "[*] The user's own\n");
  std::filesystem::remove("w.fst");
  EXPECT_EQ(run_saxpy("sc", {"--wave", "w.fst"}), run_saxpy("rtl", {}));
  EXPECT_TRUE(Dump(output_of({converters.front(), "w.fst"})).labels(0, "first").contains("Ffma"));
  EXPECT_EQ(read_file("w.gtkw"), "[*] The user's own\n");
}

}  // namespace
}  // namespace smx::test
