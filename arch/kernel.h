// A kernel's machine code, and the conventions that the toolchain and the models share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "arch/features.h"

namespace smx {

// A PC counts instructions from the start of the code segment. Code is position-independent.
constexpr unsigned kPcBits = 24;
constexpr uint32_t kPcMask = (1U << kPcBits) - 1;
constexpr uint64_t kCodeBase = 0x1'0000'0000;

// Constant banks, each of up to 64 KB and aligned to 256 bytes.
constexpr unsigned kLaunchBank = 0;   // The launch's sizes and the kernel's parameters.
constexpr unsigned kLiteralBank = 1;  // KernelImage::literals.
constexpr unsigned kUserBank = 2;     // The module's __constant__ variables.
constexpr unsigned kConstantBanks = 3;
constexpr uint32_t kConstantBankBytes = 65536;

// Byte offsets in the launch bank.
constexpr uint32_t kBlockDimOffset = 0x00;       // x, y and z, 32 bits each.
constexpr uint32_t kGridDimOffset = 0x0c;        // x, y and z.
constexpr uint32_t kDynamicSharedOffset = 0x18;  // Bytes of dynamic shared memory.
constexpr uint32_t kSmCountOffset = 0x1c;
// 64 bits: the address of a cooperative launch's 8 zeroed bytes of workspace, and 0 in any other.
constexpr uint32_t kGridWorkspaceOffset = 0x20;
constexpr uint32_t kGridIdOffset = 0x28;    // 64 bits: the launch's number, counting from 1.
constexpr uint32_t kClockMhzOffset = 0x30;  // The SM's clock rate, for the nanosecond timer.
constexpr uint32_t kParameterOffset = 0x40;
constexpr uint32_t kMaxParameterBytes = 32764;
constexpr uint32_t kMaxLocalBytes = 512 * 1024;

// The SM has no generic addressing. A generic pointer to shared or local memory has one of these
// as its upper word, and the toolchain tests for it.
constexpr uint32_t kSharedWindow = 0x7ffe'0001;
constexpr uint32_t kLocalWindow = 0x7ffe'0002;

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;
  constexpr uint64_t count() const { return uint64_t{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

struct Parameter {
  uint32_t offset = 0;  // From kParameterOffset.
  uint32_t bytes = 0;
};

// Where an instruction came from. Lines count from 1, and 0 is unknown.
struct SourceLine {
  uint32_t line = 0;       // In KernelImage::origin.
  uint32_t cuda_file = 0;  // Index into KernelImage::cuda_files.
  uint32_t cuda_line = 0;
};

// Why the toolchain put a TRAP in the code.
enum class TrapReason : uint8_t { Program, Assertion, StackOverflow, BadCall, OutsideSurface };

constexpr std::string_view describe(TrapReason reason) {
  constexpr std::array<std::string_view, 5> kTexts{
      "trap", "assertion failed",
      "stack overflow; cudaDeviceSetLimit(cudaLimitStackSize, bytes) gives threads a larger stack",
      "call through a pointer that is not the address of a function of that type",
      "access outside a surface, whose boundary mode is trap"};
  return kTexts.at(static_cast<size_t>(reason));
}

struct KernelImage {
  std::string name;    // As in the PTX or assembly file.
  std::string origin;  // That file.
  std::shared_ptr<const std::string> origin_text;
  std::vector<uint64_t> code;
  std::vector<SourceLine> lines;  // One for each word of code.
  std::vector<std::string> cuda_files;
  std::map<uint32_t, TrapReason> traps;  // By index in `code`. Any other TRAP is the program's.
  std::vector<std::byte> literals;
  std::vector<Parameter> parameters;
  uint32_t registers = 0;          // Of a thread; the code names no register beyond them.
  uint32_t shared_bytes = 0;       // Static; dynamic shared memory follows it.
  uint32_t local_bytes = 0;        // Of a thread.
  uint32_t max_block_threads = 0;  // From launch bounds; 0 is no bound.
  Features features;
};

}  // namespace smx
