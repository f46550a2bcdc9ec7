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

// Where the loader put each variable in device memory, .const ones too.
using VariableAddresses = std::map<std::string, uint64_t, std::less<>>;

// A module-level .global or .const variable.
struct ModuleVariable {
  // Part of the initial value: some bytes of another variable's address plus `addend`.
  struct Pointer {
    uint64_t offset = 0;
    std::string variable;
    int64_t addend = 0;
    unsigned first_byte = 0;
    unsigned bytes = 8;

    void fill_in(std::vector<std::byte>& value, uint64_t address) const;
  };

  std::string name;  // See PtxModule::linked_name.
  Space space = Space::Global;
  bool managed = false;
  uint64_t bytes = 0;
  uint32_t alignment = 1;
  uint32_t bank_offset = 0;        // Of a .const variable, in the user bank.
  std::vector<std::byte> initial;  // Zeros follow it. Functions' addresses are in it already.
  std::vector<Pointer> pointers;

  // `initial`, with the pointers filled in.
  std::vector<std::byte> initial_value(const VariableAddresses& addresses) const;
};

struct TranslateOptions {
  uint32_t max_registers = 255;  // A limit below 16 is taken as 16.
  // The SM's size, against which launch bounds are kept.
  uint32_t sm_registers = 65536;
  uint32_t sm_threads = 2048;
  uint32_t register_granule = 8;  // The SM gives a thread registers in multiples of this.
  // What cudaLimitStackSize is. Only a kernel that recurses or calls alloca depends on it.
  uint32_t stack_bytes = 1024;
  VariableAddresses addresses;
};

struct PtxSource {
  std::string text;
  std::string origin;  // Names the text in messages.
};

// Everything here throws Error, naming the place, for PTX that is malformed or not supported.
class PtxModule {
 public:
  PtxModule(std::string text, std::string origin);
  // Links the texts of a program that was built with -rdc=true. A name that none of them defines is
  // an error only in a kernel that uses it.
  explicit PtxModule(std::vector<PtxSource> sources);
  ~PtxModule();
  PtxModule(PtxModule&&) noexcept;
  PtxModule& operator=(PtxModule&&) noexcept;

  unsigned target() const;  // 75 for sm_75.
  std::vector<std::string> kernel_names() const;
  // The name of the kernel that device code means by this address, or null.
  const std::string* kernel_at(uint64_t address) const;
  const std::vector<ModuleVariable>& variables() const;
  uint32_t constant_bytes() const;  // The size of the user bank.

  // What the kernel or variable that one source calls `name` is called here. That is `name` itself,
  // unless it is private to the source and another has the same.
  std::string linked_name(size_t source, std::string_view name) const;

  // An unsupported instruction is an error only here, in a kernel that holds it.
  KernelImage translate(std::string_view kernel, const TranslateOptions& options) const;

 private:
  struct Contents;
  std::shared_ptr<Contents> contents_;
};

}  // namespace smx
