// The modules, kernels and variables that a program registers before main. A module is parsed
// when it is first used, and a kernel is translated when it is first launched or asked about.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/module_layout.h"
#include "sc_models/device.h"
#include "toolchain/ptx_module.h"

namespace smx::cuda {

struct Module {
  const void* wrapper = nullptr;  // What nvcc put around the fat binary.
  std::unique_ptr<PtxModule> ptx;
  std::optional<ModuleLayout> layout;
};

// What a program prefers, for one kernel or for all. Zero is no preference.
struct Preferences {
  uint32_t shared_kb = 0;
  uint32_t bank_bytes = 0;
};

struct Kernel {
  Module* module = nullptr;
  std::string symbol;
  std::shared_ptr<const LoadedKernel> loaded;
  Preferences preferences;
};

struct DeviceRange {
  uint64_t address = 0;
  uint64_t bytes = 0;
};

// Kernels and variables are known by the addresses of their stand-ins on the host.
class Registry {
 public:
  Module* add_module(const void* wrapper);
  void remove_module(const Module* module);
  void add_kernel(Module* module, const void* host_function, const char* symbol);
  void add_variable(Module* module, const void* host_variable, const char* symbol, uint64_t bytes);

  // These throw BadCall for an unknown address, and Error for code that smx cannot run.
  Kernel& kernel(const void* host_function);
  const Kernel& loaded_kernel(const void* host_function, Device& device);
  DeviceRange variable(const void* host_variable, Device& device);

  // Frees the variables, which start afresh when next used, and forgets preferences.
  void unload(Device& device);

 private:
  struct Variable {
    Module* module = nullptr;
    std::string symbol;
    uint64_t bytes = 0;
  };

  std::vector<std::unique_ptr<Module>> modules_;
  std::map<const void*, Kernel> kernels_;
  std::map<const void*, Variable> variables_;
};

}  // namespace smx::cuda
