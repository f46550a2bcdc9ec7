// The text of one instruction to its fields, by the tables in arch/.
#pragma once

#include <cstdint>
#include <string_view>

#include "arch/instruction.h"
#include "toolchain/assembly/scanner.h"
#include "toolchain/assembly/value.h"

namespace smx {

// What an instruction needs from the program around it.
class Symbols {
 public:
  virtual ~Symbols() = default;
  virtual int32_t distance_to(std::string_view label) = 0;
  virtual int32_t parameter_offset(std::string_view name) = 0;        // In the launch bank.
  virtual int32_t literal_offset(uint64_t bits, ValueType type) = 0;  // In the literal bank.
};

// Reads to the end of the line. Throws Error, without the place.
Instruction parse_instruction(Scanner& text, Symbols& symbols);

}  // namespace smx
