#include "tests/cli/command_test.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "arch/error.h"
#include "arch/host/files.h"
#include "cli/nvcc.h"
#include "runtime/run_request.h"

namespace smx::test {

using testing::HasSubstr;
using testing::Not;

Result run(Command command) {
  if (command.front().find('/') == std::string::npos)
    command.front() = find_in_path(command.front()).at(0);
  const ScratchFile out;
  const ScratchFile err;
  const int status = run_command(command, {out.descriptor(), err.descriptor()}).status;
  return {status, read_file(out.path()), read_file(err.path())};
}

Result smx(Command arguments) {
  arguments.insert(arguments.begin(), kSmx);
  return run(arguments);
}

void expect_refusal(const Result& result, const std::string& message) {
  EXPECT_NE(result.status, 0) << message;
  EXPECT_THAT(result.err, HasSubstr(message));
  EXPECT_EQ(count_of(result.err, "smx: error: "), 1) << result.err;
  EXPECT_THAT(result.err, Not(HasSubstr("Instructions")));
}

void expect_consistent(const nlohmann::json& counters) {
  uint64_t slots = counters.at("issued_slots");
  for (const uint64_t stalled : counters.at("stalls")) slots += stalled;
  EXPECT_EQ(counters.at("issue_slots"), slots);
  EXPECT_EQ(slots, 15 * 4 * counters.at("cycles").get<uint64_t>());
  EXPECT_EQ(counters.at("warp_instructions"), counters.at("issued_slots").get<uint64_t>() +
                                                  counters.at("dual_issues").get<uint64_t>());
}

size_t count_of(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

void CommandTest::SetUp() {
  // Found once, before the cache folder, where it may lie, is replaced.
  static const std::string found = [] {
    try {
      return find_nvcc();
    } catch (const Error&) {
      return std::string();
    }
  }();
  nvcc_ = found;
  folder_ = testing::TempDir() + "smx test XXXXXX";
  ASSERT_NE(mkdtemp(folder_.data()), nullptr);
  ASSERT_EQ(chdir(folder_.c_str()), 0);
  setenv("SMX_NVCC", nvcc_.c_str(), 1);
  setenv("XDG_CACHE_HOME", (folder_ + "/cache").c_str(), 1);
  for (const RunOption& option : kRunOptions) unsetenv(option.variable);
}

void CommandTest::TearDown() {
  ASSERT_EQ(chdir("/"), 0);
  run({"rm", "-rf", folder_});
}

void CommandTest::write_script(const std::string& path, const std::string& body) {
  write_file(path, "#!/bin/sh\n" + body + "\n");
  chmod(path.c_str(), 0755);
}

void CudaTest::SetUp() {
  CommandTest::SetUp();
  if (nvcc().empty()) GTEST_SKIP() << "there is no nvcc 12 or 13";
}

}  // namespace smx::test
