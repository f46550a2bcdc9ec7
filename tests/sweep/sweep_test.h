// What the tests of `smx sweep` share.
#pragma once

#include <sys/types.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "arch/host/files.h"
#include "tests/cli/command_test.h"

namespace smx::test {

using testing::HasSubstr;
using testing::Not;

inline const std::string kSaxpy = kKernelSources + "saxpy.s";
inline const std::string kStudySet = SMX_BINARY_DIR "/tests/sweep/study_set";

// Adds `sweep`, and `--out out`.
Command sweep_command_line(const Command& arguments);
inline Result run_sweep(const Command& arguments) { return run(sweep_command_line(arguments)); }

nlohmann::json sweep_results();                    // Of out/.
std::string point_fields(const std::string& key);  // That field of each point, with blanks between.

// Fails the test if it does not come true within minutes.
void wait_until(const std::function<bool()>& condition);

// A command that runs beside the test, and is killed with it.
class Background {
 public:
  explicit Background(const Command& command);
  ~Background();
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;

  pid_t id() const { return process_; }
  std::string output() const { return read_file(output_.path()); }
  int end(int signal = 0);  // Sends that, if any, and waits. Returns the status as a shell would.

 private:
  ScratchFile output_;
  pid_t process_;
};

// It has the program `./gated`, whose point with sm.count=N adds N to the file `started`, waits
// while there is a file `hold-N`, fails if there is a file `fail-N`, and runs a small kernel.
class GatedSweep : public CudaTest {
 protected:
  void SetUp() override;
  static Command gated(const std::string& counts, const Command& options = {});
  static std::string started();  // Sorted, with blanks between.
};

}  // namespace smx::test
