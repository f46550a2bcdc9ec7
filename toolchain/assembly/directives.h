// The directives of an assembly file that state its resources, launch and data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "toolchain/assembly/program.h"
#include "toolchain/assembly/scanner.h"

namespace smx {

class DirectiveReader {
 public:
  explicit DirectiveReader(Program& program) : program_(program) {}

  // `text` is what follows the directive's name. Throws Error, without the place.
  void read(std::string_view directive, Scanner& text, uint32_t line);

 private:
  bool read_single(std::string_view directive, Scanner& text);
  void read_buffer(Scanner& text);
  void read_parameter(Scanner& text);
  void read_expectation(Scanner& text, uint32_t line);
  size_t find_buffer(std::string_view name) const;
  void count_data(size_t bytes);

  Program& program_;
  std::set<std::string, std::less<>> given_;
  std::map<std::string, size_t, std::less<>> buffers_;
  size_t data_bytes_ = 0;
};

// Appends to a constant bank at the type's alignment, and returns the offset.
uint32_t append_to_bank(std::vector<std::byte>& bank, const std::vector<std::byte>& data,
                        ValueType type);

}  // namespace smx
