// How the page is refused, written and spared.
#include "arch/host/files.h"

#include <sys/stat.h>

#include <filesystem>
#include <random>

#include "tests/report/report_page.h"

namespace smx::test {
namespace {

namespace fs = std::filesystem;

class PageFile : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    write_file("k.s", kCountedKernel);
    write_file("page.html", "old");
  }
  static void expect_untouched() {
    EXPECT_EQ(read_file("page.html"), "old");
    for (const auto& file : fs::directory_iterator("."))
      EXPECT_FALSE(file.path().filename().string().starts_with(".")) << file;
  }
};

TEST_F(PageFile, BadOptionsAreRefusedBeforeTheRun) {
  write_file("future.html",
             R"(<script id="summary" type="application/json">{"format":99}</script>)");
  write_file("deep.html",
             R"(<script id="summary" type="application/json">)" + std::string(1000000, '['));
  fs::create_directory("folder.html");
  fs::create_symlink("k.s", "link");
  for (const auto& [options, message] : std::vector<std::pair<Command, std::string>>{
           {{"--report", "absent/r.html"}, "cannot write absent/r.html"},
           {{"--report", "folder.html"}, "cannot write folder.html: Is a directory"},
           {{"--report", "k.s"}, "will not replace k.s"},
           {{"--report", "link"}, "will not replace link"},
           {{"--report", "page.html", "--model", "func"},
            "--report needs --model sc, rtl or cosim"},
           {{"--baseline", "page.html"}, "--baseline needs --report"},
           {{"--report", "r.html", "--baseline", "absent.html"}, "cannot read absent.html"},
           {{"--report", "r.html", "--baseline", "page.html"}, "page.html is not a whole page"},
           {{"--report", "r.html", "--baseline", "deep.html"}, "deep.html is not a whole page"},
           {{"--report", "r.html", "--baseline", "future.html"}, "another version"}}) {
    Command command = options;
    command.insert(command.begin(), "run");
    command.emplace_back("k.s");
    expect_refusal(smx(command), message);
  }
  expect_untouched();
}

// A limit on the size of files fails a write part of the way, as a full disk does.
TEST_F(PageFile, AFullDiskIsAnErrorThatSparesTheOldPage) {
  const Result result =
      run({"sh", "-c", R"(trap '' XFSZ; ulimit -f 32; "$0" run --report page.html k.s)", kSmx});
  EXPECT_NE(result.status, 0);
  EXPECT_THAT(result.err,
              testing::ContainsRegex("error: cannot write .*page.html: File too large"));
  expect_untouched();
  EXPECT_THAT(smx({"run", "--report", "/dev/full", "k.s"}).err,
              testing::HasSubstr("No space left"));
}

TEST_F(PageFile, AFaultWritesNoPageAndSaysSo) {
  write_file("k.s", "  TRAP\n  EXIT\n");
  const Result result = smx({"run", "--report", "page.html", "k.s"});
  expect_refusal(result, "page.html was not written");
  expect_untouched();
}

TEST_F(PageFile, AStoppedRunGivesWhatItDidSoFar) {
  write_file("k.s",
             ".grid 300\n  MOV32I R1, 1000000\nloop:\n  IADD R1, R1, -1\n  ISETP.GT P0, R1, 0\n  "
             "@P0 BRA loop\n  EXIT\n");
  const Page page = report_of({"--max-cycles", "1000", "k.s"}, 1);
  EXPECT_EQ(page.summary["stopped"], true);
  EXPECT_EQ(page.summary["kernels"][0]["finished"], false);
  EXPECT_THAT(page.detail["wave"][0].get<std::string>(), testing::EndsWith("--max-cycles 1000"));
  EXPECT_EQ(page.detail["timeline"]["sms"][14].size(), 16);
  expect_lines_add_up(page);
}

TEST_F(PageFile, ReplacingKeepsALinkAndTheFilesMode) {
  fs::create_directory("other");
  fs::create_symlink("../page.html", "other/link.html");
  chmod("page.html", 0600);
  {
    OutputFile abandoned("other/link.html");
    abandoned.write("half");
  }
  expect_untouched();
  write_file("other/link.html", "new");
  EXPECT_TRUE(fs::is_symlink("other/link.html"));
  EXPECT_EQ(read_file("page.html"), "new");
  EXPECT_EQ(fs::status("page.html").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(PageFile, APageMayBeItsOwnBaseline) {
  const Page first = report_of({"k.s"});
  report_of({"--baseline", "page.html", "--set", "latency.alu=20", "k.s"});
  EXPECT_THAT(read_file("page.html"),
              testing::HasSubstr(R"(<script id="baseline" type="application/json">)" +
                                 first.summary.dump()));
}

TEST(ShellLine, GivesAnyWordsBackToAShell) {
  std::mt19937 dice(1);
  Command command{"printf", R"(%s\0)", "", "=a", "~", "a b"};
  for (int word = 0; word < 500; ++word) {
    std::string& text = command.emplace_back(dice() % 6, ' ');
    for (char& letter : text)
      letter = static_cast<char>(1 + dice() % (dice() % 4 == 0 ? 255 : 127));
  }
  std::string expected;
  for (size_t i = 2; i < command.size(); ++i) expected += command[i] + '\0';
  EXPECT_EQ(run({"sh", "-c", shell_line(command)}).out, expected);
}

}  // namespace
}  // namespace smx::test
