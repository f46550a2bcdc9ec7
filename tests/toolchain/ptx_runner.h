// Translates a test's PTX and runs it on the functional model.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "arch/kernel.h"

namespace smx::test {

inline const std::string kHeader = ".version 9.0\n.target sm_75\n.address_size 64\n";

// A thread's inputs, and afterwards what it stored over them.
using Row = std::array<uint64_t, 4>;

struct Program {
  // The kernel's statements. They find their row's address in `row`, their number in `id`, and the
  // inputs in a64, b64, c64 and e64, whose low parts are in a32, a16 and so on. They leave a result
  // in one of d64, d32, d16 and the predicate dp, and may use x32, y32, x64, y64, p and q.
  std::string body;
  std::string module = {};      // What stands before the kernel.
  std::string directives = {};  // Such as launch bounds.
  uint32_t block = 32;
  uint32_t max_registers = 255;
  uint32_t dynamic_shared_bytes = 0;
  uint32_t stack_bytes = 1024;
  std::vector<std::string> linked = {};  // Other sources, without their header.

  std::string text() const;
  KernelImage translate() const;
  // One thread runs for each row. Returns each one's result.
  std::vector<uint64_t> run(const std::vector<Row>& rows) const;
  // Expects each of `threads` threads, with its number in every input, to give `expected` of it.
  void expect(unsigned threads, const std::function<uint64_t(uint32_t)>& expected) const;
};

// Puts bytes in the memory of the device that programs run on, and reads them back.
uint64_t upload_bytes(std::span<const std::byte> bytes);
uint64_t upload(const auto& values) { return upload_bytes(std::as_bytes(std::span(values))); }
std::vector<uint32_t> download(uint64_t address, size_t words);

// The message of the fault that stops a program, or "".
std::string fault_of(const Program& program, const std::vector<Row>& rows);

// A module with one kernel, k, that has the given parameters and body and no more.
std::string bare_module(const std::string& parameters, const std::string& body);

// The message of the Error that translating kernel k of a module throws, or "".
std::string error_of(const std::string& text);

// How many of a kernel's instructions have `part` in their assembly text.
int count(const KernelImage& kernel, const std::string& part);

// An instruction, and what the host makes of the same inputs.
struct Case {
  enum class Result : uint8_t { Bits, Single, Double };  // A float's NaNs are all alike.
  std::string body;
  std::function<uint64_t(uint64_t a, uint64_t b, uint64_t c, uint64_t e)> expected;
  Result result = Result::Bits;
};

// What the host computes from the inputs a, b, c and e.
#define HOST(...)                                                                            \
  [=]([[maybe_unused]] uint64_t a, [[maybe_unused]] uint64_t b, [[maybe_unused]] uint64_t c, \
      [[maybe_unused]] uint64_t e) -> uint64_t { return __VA_ARGS__; }

// Checks every row with its inputs in registers, and a sample of them with some inputs as literals,
// which takes the instruction through constant folding and each operand form.
void check(const Case& instruction, const std::vector<Row>& rows);

// Every pair of `edges` as the first two inputs, and then `count` rows from `random`.
std::vector<Row> make_rows(const std::vector<uint64_t>& edges, unsigned count,
                           const std::function<uint64_t()>& random);

}  // namespace smx::test
