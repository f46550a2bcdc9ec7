// A fixture that runs commands as a user would, in a folder of its own with a cache of its own.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "arch/host/process.h"

namespace smx::test {

inline const std::string kSmx = SMX_BINARY_DIR "/bin/smx";
inline const std::string kKernelSources = SMX_SOURCE_DIR "/kernels/";
inline const std::string kBuiltKernels = SMX_BINARY_DIR "/kernels/";
inline const std::string kBuiltTestPrograms = SMX_BINARY_DIR "/tests/cli/";

struct Result {
  int status = 0;
  std::string out;
  std::string err;
};

Result run(Command command);  // The first word may be a name in the PATH.
Result smx(Command arguments);

// A non-zero status, one error message that holds `message`, and no performance figures.
void expect_refusal(const Result& result, const std::string& message);

// Of a K40: the slots add up, and so do the instructions.
void expect_consistent(const nlohmann::json& counters);

size_t count_of(const std::string& text, const std::string& part);

class CommandTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  const std::string& folder() const { return folder_; }
  const std::string& nvcc() const { return nvcc_; }  // Empty if there is none.
  static void write_script(const std::string& path, const std::string& body);

 private:
  std::string folder_;
  std::string nvcc_;
};

// Skipped where there is no nvcc.
class CudaTest : public CommandTest {
 protected:
  void SetUp() override;
};

}  // namespace smx::test
