#include "runtime/cudart/registry.h"

#include <cerrno>

#include "runtime/cudart/context.h"
#include "runtime/fat_binary.h"

namespace smx::cuda {
namespace {

struct FatBinaryWrapper {
  static constexpr int kDeviceLinked = 2;
  int magic;
  int version;
  const void* fat_binary;
};

const ModuleLayout& load(Module& module, Device& device) {
  if (!module.ptx) {
    const auto& wrapper = *static_cast<const FatBinaryWrapper*>(module.wrapper);
    if (wrapper.version == FatBinaryWrapper::kDeviceLinked)
      throw Error("{}", kSeparateCompilationRefusal);
    auto ptx = FatBinary(wrapper.fat_binary).ptx(program_invocation_short_name);
    if (!ptx) throw Error("some of the program's GPU code has no PTX: {}", kRebuildAdvice);
    module.ptx = std::make_unique<PtxModule>(std::move(ptx->text), std::move(ptx->origin));
  }
  if (!module.layout)
    module.layout = place_variables(*module.ptx, device.memory(), device.settings());
  return *module.layout;
}

}  // namespace

Module* Registry::add_module(const void* wrapper) {
  modules_.push_back(std::make_unique<Module>());
  modules_.back()->wrapper = wrapper;
  return modules_.back().get();
}

void Registry::remove_module(const Module* module) {
  const auto is_in_module = [&](const auto& entry) { return entry.second.module == module; };
  std::erase_if(kernels_, is_in_module);
  std::erase_if(variables_, is_in_module);
  std::erase_if(modules_, [&](const auto& owned) { return owned.get() == module; });
}

void Registry::add_kernel(Module* module, const void* host_function, const char* symbol) {
  kernels_.try_emplace(host_function, Kernel{module, symbol, nullptr, {}});
}

void Registry::add_variable(Module* module, const void* host_variable, const char* symbol,
                            uint64_t bytes) {
  variables_.try_emplace(host_variable, Variable{module, symbol, bytes});
}

Kernel& Registry::kernel(const void* host_function) {
  const auto found = kernels_.find(host_function);
  if (found == kernels_.end())
    throw BadCall(Status::InvalidDeviceFunction, "{} is not a kernel", host_function);
  return found->second;
}

const Kernel& Registry::loaded_kernel(const void* host_function, Device& device) {
  Kernel& found = kernel(host_function);
  if (!found.loaded) {
    const ModuleLayout& layout = load(*found.module, device);
    KernelImage image = found.module->ptx->translate(found.symbol, layout.options);
    image.name = source_name(found.symbol);
    found.loaded = device.load(std::move(image), layout.user_constants);
  }
  return found;
}

DeviceRange Registry::variable(const void* host_variable, Device& device) {
  if (const auto found = variables_.find(host_variable); found != variables_.end()) {
    const auto& addresses = load(*found->second.module, device).options.addresses;
    const auto placed = addresses.find(found->second.symbol);
    if (placed != addresses.end()) return {placed->second, found->second.bytes};
  }
  throw BadCall(Status::InvalidSymbol, "the symbol is not a __device__ or __constant__ variable");
}

void Registry::unload(Device& device) {
  for (const auto& module : modules_) {
    if (!module->layout) continue;
    for (const uint64_t address : module->layout->allocations) device.memory().free(address);
    module->layout.reset();
  }
  for (auto& [host_function, entry] : kernels_) {
    entry.loaded.reset();
    entry.preferences = {};
  }
}

}  // namespace smx::cuda
