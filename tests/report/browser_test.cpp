// Clicks through the page in Chromium. One test does it all, since the browser is slow to start.
#include "tests/report/browser.h"

#include <filesystem>

#include "arch/host/files.h"
#include "tests/report/report_page.h"

namespace smx::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr unsigned kLaptop = 1366;
constexpr unsigned kPhone = 390;

class InChromium : public CudaTest {
 protected:
  void SetUp() override {
    CudaTest::SetUp();
    if (IsSkipped()) return;
    const Command found = find_in_path("chromium");
    if (found.empty()) GTEST_SKIP() << "there is no chromium";
    setenv("XDG_CONFIG_HOME", folder().c_str(), 1);
    for (const char* bus : {"DBUS_SYSTEM_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS"})
      setenv(bus, "disabled:", 1);
    browser_ = std::make_unique<Browser>(found.front());
  }
  void TearDown() override {
    browser_.reset();
    CudaTest::TearDown();
  }

  Browser& page() { return *browser_; }
  std::string cycles_in_sight(const std::string& section) {
    return page().value("document.querySelector('" + section + " canvas').ariaLabel");
  }

  void read_the_lead_of_each_kernel(const Page& data) {
    for (const auto& [name, title] : {std::pair{"puzzle_d", "chain of dependent"},
                                      {"puzzle_c", "too many registers"},
                                      {"puzzle_b", "Uncoalesced global loads"},
                                      {"puzzle_a", "bank conflicts"}}) {
      page().click(".kernels button:nth-child(" + std::to_string(data.index_of(name) + 1) + ")");
      EXPECT_THAT(page().text(".lead .subject"), HasSubstr(name));
      EXPECT_THAT(page().text(".lead h3"), HasSubstr(title));
    }
    EXPECT_EQ(page().value("document.querySelectorAll('section > div:empty').length"), 0);
    EXPECT_THAT(page().text("#counters"),
                HasSubstr("Passes of those instructions beyond the first"));
    EXPECT_THAT(page().text("#roofline"), HasSubstr("GFLOP/s"));
    EXPECT_THAT(page().text("#banks"), HasSubstr("pass 16"));
  }

  void follow_lines() {
    page().click(".listing.machine .row:not(.head):not(.marked)", 0.1);
    EXPECT_THAT(page().text(".listing.cuda .marked code"), testing::Not(HasSubstr("sum +=")));
    page().click(".lead .place");
    EXPECT_THAT(page().text(".listing.cuda .marked code"), HasSubstr("sum += tile[lane][column];"));
    EXPECT_THAT(
        page()
            .value("[...document.querySelectorAll('.origin .marked')].map(row => row.textContent)")
            .dump(),
        HasSubstr("ld.shared.f32"));
    EXPECT_THAT(page().text(".listing.cuda .marked"),
                HasSubstr(std::to_string(240 * 4 * 32 * 16)));  // Transactions.
    EXPECT_THAT(page().text("#line"), ContainsRegex("LDS .* in warp slot"));
  }

  void zoom_and_point() {
    page().click("#line > div > button");
    const std::string before = cycles_in_sight("#pipeline");
    page().click("#pipeline button[title='Zoom in']");
    EXPECT_NE(cycles_in_sight("#pipeline"), before);
    page().click("#pipeline canvas", 0.5, 0.5);
    EXPECT_THAT(page().text("#pipeline .readout"), ContainsRegex("^Cycle [0-9,]+, "));
    EXPECT_THAT(page().text("#picked"), HasSubstr("--mark"));

    page().click("#timeline button:last-of-type");
    const std::string whole = cycles_in_sight("#timeline");
    page().click(
        "#timeline canvas", 0.1,
        30 / page().value("document.querySelector('#timeline canvas').clientHeight").get<double>());
    EXPECT_THAT(page().text("#timeline .readout"), HasSubstr("Copy to the GPU"));
    EXPECT_NE(cycles_in_sight("#timeline"), whole);
  }

  void compare_with_a_file() {
    page().choose_file("#compare input", "stats.json");
    page().value(
        "new Promise(function look(done) { document.querySelector('#compare .warning') ? done() : "
        "setTimeout(look, 10, done); })");
    EXPECT_THAT(page().text("#compare"), HasSubstr("stats.json is not a report"));
    page().choose_file("#compare input", "repaired.html");
    page().value(
        "new Promise(function look(done) { document.querySelector('.verdict') ? done() : "
        "setTimeout(look, 10, done); })");
    EXPECT_THAT(page().text(".verdict"),
                ContainsRegex("puzzle_a<false> takes [0-9.]+ times as long as .*puzzle_a<true>"));
  }

  // The file's name and its comment would be markup, or commands, if they did not stay text.
  void see_text_stay_text_and_run_the_command() {
    const std::string name = "it's <b> $(x) & more.s";
    const std::string comment = "// </script><img src=x><!-- &amp;";
    std::string source = kCountedKernel;
    source.insert(source.find("\n  ISCADD"), comment + "\xe9");
    write_file(name, source);
    report_of({name});
    report_of({"--baseline", "page.html", "--set", "latency.alu=20", "--gpu", "k20", name});
    page().open("page.html", kLaptop);
    EXPECT_EQ(page().value("document.querySelectorAll('img, h1 b').length"), 0);
    EXPECT_THAT(page().text(".listing.origin"), HasSubstr(comment));
    EXPECT_THAT(page().text(".listing.origin"), HasSubstr(name));
    EXPECT_THAT(page().text("#compare"), HasSubstr("latency.alu920"));

    // The command works from another folder, and its moment is the instruction's issue.
    page().click(".listing.machine .rows .row:nth-child(9)", 0.1);
    const std::string command = page().text("#line .command code");
    std::filesystem::create_directory("bin");
    write_script("bin/gtkwave", R"(test -s "$1" && test -s "$2" && echo opened)");
    const Result result =
        run({"sh", "-c", R"(PATH="$PWD/bin:$PATH"; export SMX_TRACE=trace.txt; cd /; )" + command});
    EXPECT_EQ(result.out, "opened\n") << command << "\n" << result.err;
    const size_t mark = command.find("--mark ") + 7;
    EXPECT_THAT(read_file("trace.txt"),
                ContainsRegex("cycle=" + command.substr(mark, command.find(' ', mark) - mark) +
                              " [^\n]*IADD R5, R4, R6"));
  }

 private:
  std::unique_ptr<Browser> browser_;
};

TEST_F(InChromium, AReaderGoesFromTheLeadToTheWaveform) {
  ASSERT_EQ(smx({"run", "--report", "repaired.html", kPuzzles, "repaired"}).status, 0);
  const Page data = report_of({kPuzzles});
  page().open("page.html", kLaptop);
  read_the_lead_of_each_kernel(data);
  follow_lines();
  zoom_and_point();
  compare_with_a_file();
  see_text_stay_text_and_run_the_command();

  page().open("page.html", kPhone);
  EXPECT_LE(page().value("document.documentElement.scrollWidth"), kPhone);
  EXPECT_THAT(page().complaints(), testing::IsEmpty());
}

}  // namespace
}  // namespace smx::test
