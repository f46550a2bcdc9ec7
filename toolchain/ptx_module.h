// The toolchain's front door: PTX text in, machine code out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "arch/isa.h"
#include "arch/kernel.h"

namespace smx {

// A module-level .global or .const variable.
struct ModuleVariable {
  // Eight bytes of the initial value that hold another variable's address, plus `addend`.
  struct Pointer {
    uint64_t offset = 0;
    std::string variable;
    int64_t addend = 0;
  };

  std::string name;
  Space space = Space::Global;
  uint64_t bytes = 0;
  uint32_t alignment = 1;
  uint32_t bank_offset = 0;        // Of a .const variable, in the user bank.
  std::vector<std::byte> initial;  // Zeros follow it.
  std::vector<Pointer> pointers;
};

struct TranslateOptions {
  uint32_t max_registers = 255;  // A limit below 16 is taken as 16.
  // The SM's size, against which launch bounds are kept.
  uint32_t sm_registers = 65536;
  uint32_t sm_threads = 2048;
  // Where the loader put each variable in device memory, .const ones too.
  std::map<std::string, uint64_t, std::less<>> addresses;
};

// Everything here throws Error, naming the place, for PTX that is malformed or not supported.
class PtxModule {
 public:
  // `origin` names the text in messages.
  PtxModule(std::string text, std::string origin);
  ~PtxModule();
  PtxModule(PtxModule&&) noexcept;
  PtxModule& operator=(PtxModule&&) noexcept;

  unsigned target() const;  // 75 for sm_75.
  std::vector<std::string> kernel_names() const;
  const std::vector<ModuleVariable>& variables() const;
  uint32_t constant_bytes() const;  // The size of the user bank.

  // An unsupported instruction is an error only here, in a kernel that holds it.
  KernelImage translate(std::string_view kernel, const TranslateOptions& options) const;

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace smx
