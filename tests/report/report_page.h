// Runs programs with --report and --stats, and reads both back.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "tests/cli/command_test.h"

namespace smx::test {

inline const std::string kPuzzles = SMX_BINARY_DIR "/examples/puzzles";

// Two blocks of two warps. Each has a shared load that takes 16 passes, a global load of 8 lines
// with one sector for each lane, a register bank conflict, and an instruction of 5 lanes.
extern const char* const kCountedKernel;

struct Page {
  nlohmann::json summary;
  nlohmann::json detail;
  nlohmann::json stats;

  // Of the first kernel whose name starts so.
  size_t index_of(const std::string& name) const;
  uint64_t count(size_t kernel, const nlohmann::json& line, const std::string& key) const;
};

// Writes page.html and stats.json, and expects that status.
Page report_of(Command arguments, int status = 0);

// Each listing of each kernel adds up to the counters of its launches, and so do its causes.
void expect_lines_add_up(const Page& page);

}  // namespace smx::test
