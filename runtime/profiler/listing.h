// A kernel's CUDA, PTX and machine code, line by line, with each line's counts.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/profiler/profile.h"

namespace smx::profiler {

// The lines of source files, each read once.
class SourceTexts {
 public:
  struct File {
    std::string text;
    std::vector<std::string_view> lines;
    std::string problem;  // Why it cannot be read, or may not be what was compiled.
  };

  const File& cuda(const std::string& path);
  const File& origin(const KernelImage& image);

 private:
  std::map<std::string, File> cuda_;
  std::map<const std::string*, File> origins_;
};

struct ListedLine {
  uint32_t number = 0;  // A line's, or a PC. A heading has none.
  std::string text;
  Counts counts{};
  std::string file{};  // In a heading, which comes before the lines of its file.
};

struct ListedInstruction : ListedLine {
  std::optional<size_t> cuda;  // Its rows in those listings.
  std::optional<size_t> origin;
};

// Each of the three adds up to the counts of the kernel; the machine code does with `unlisted`.
struct Listing {
  std::vector<ListedLine> cuda;
  std::vector<ListedLine> origin;  // The PTX, or the assembly file.
  std::vector<ListedInstruction> machine;
  Counts unlisted;
  std::vector<std::string> notes;
};

// Of a longer kernel it lists the `most_instructions` with the most slots, and those of `wanted`.
Listing list_kernel(const KernelProfile& profile, SourceTexts& texts, size_t most_instructions,
                    const std::vector<uint32_t>& wanted);

// Cut to a length that is plenty for code.
std::string clipped(std::string_view text);

}  // namespace smx::profiler
