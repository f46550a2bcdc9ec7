// What a trace says about a PC: its kernel, its disassembly and its source line.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "cpp_tb/lock_step.h"
#include "sc_models/device.h"

namespace smx::trace {

// The models know neither assembly text nor C++ names.
struct Speller {
  DescribeInstruction instruction;
  std::function<std::string(const std::string& symbol)> kernel;
};

struct CodeLine {
  std::string kernel = "?";
  uint32_t index = 0;  // In the kernel, as `smx disasm` counts.
  std::string text = "?";
  std::string source;  // As in saxpy.cu:7.
};

class CodeBook {
 public:
  explicit CodeBook(Speller speller) : speller_(std::move(speller)) {}

  void add(const std::shared_ptr<const LoadedKernel>& kernel) {
    kernels_.try_emplace(kernel->pc, kernel);
  }
  // The result lasts as long as the book.
  const CodeLine& at(uint32_t pc) const;

 private:
  Speller speller_;
  std::map<uint32_t, std::shared_ptr<const LoadedKernel>>
      kernels_;  // By PC, which is never reused.
  mutable std::unordered_map<uint32_t, CodeLine> lines_;
};

}  // namespace smx::trace
