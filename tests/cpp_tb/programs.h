// What the tests of waveforms and exports run.
#pragma once

#include <string>

#include "arch/host/files.h"
#include "tests/cli/command_test.h"

namespace smx::test {

inline const std::string kSaxpy = kKernelSources + "saxpy.s";

// One warp, with a dual issue, a register bank conflict, a four-way shared bank conflict and a
// miss.
inline const std::string kTour = R"(.kernel tour
.shared 2048
.buffer x u32 32
.param x
  S2R R0, SR_TID.X
  LOP.AND R0, R0, 3
  SHL R2, R0, 8
  IMAD R4, R0, R2, R8
  LDS R5, [R2]
  MUFU.RCP R9, R5
  MOV R1, R5
  MOV R6, c[0][x]
  MOV R7, c[0][x+4]
  LDG R3, [R6]
  STS [R2], R3
  EXIT
)";

// Runs, and expects success.
inline std::string smx_run(Command options, const std::string& program) {
  options.insert(options.begin(), "run");
  options.push_back(program);
  const Result result = smx(options);
  EXPECT_EQ(result.status, 0) << result.err;
  return result.err;
}

inline std::string smx_tour(const Command& options) {
  write_file("tour.s", kTour);
  return smx_run(options, "tour.s");
}

}  // namespace smx::test
