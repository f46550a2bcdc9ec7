// What an assembly file states: a kernel, its launch, its input data and its expected output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arch/kernel.h"
#include "toolchain/assembly/value.h"

namespace smx {

struct Program {
  // An array in global memory.
  struct Buffer {
    std::string name;
    ValueType type;
    std::vector<std::byte> data;
  };

  // The value of one of the kernel's parameters: a buffer's address, or else `bits`.
  struct Argument {
    std::string name;
    std::optional<size_t> buffer;
    uint64_t bits = 0;
  };

  // What a buffer must hold after the run, from the element `first` on.
  struct Expectation {
    uint32_t line = 0;
    size_t buffer = 0;
    size_t first = 0;
    std::vector<std::byte> data;
  };

  KernelImage kernel;
  Dim3 grid;
  Dim3 block{32};
  std::vector<Buffer> buffers;
  std::vector<Argument> arguments;   // One for each of kernel.parameters.
  std::vector<std::byte> constants;  // The user bank.
  std::vector<Expectation> expectations;
};

}  // namespace smx
