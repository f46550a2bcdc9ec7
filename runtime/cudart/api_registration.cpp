// What nvcc's host code calls before main, to make a program's GPU code known. Some functions are
// passed further arguments, which say nothing that the PTX does not.
#include "runtime/cudart/context.h"

namespace smx::cuda {

// NOLINTBEGIN(bugprone-reserved-identifier)

SMX_EXPORT Module* __cudaRegisterFatBinary(const void* wrapper) {
  Module* module = nullptr;
  with_registry([&](Registry& registry) { module = registry.add_module(wrapper); });
  return module;
}

// Modules load on first use, so the end of a registration needs no work.
SMX_EXPORT void __cudaRegisterFatBinaryEnd(Module* /*module*/) {}

SMX_EXPORT void __cudaUnregisterFatBinary(Module* module) {
  with_registry([&](Registry& registry) { registry.remove_module(module); });
}

SMX_EXPORT void __cudaRegisterFunction(Module* module, const void* host_function,
                                       const char* /*device_function*/, const char* symbol) {
  with_registry([&](Registry& registry) { registry.add_kernel(module, host_function, symbol); });
}

SMX_EXPORT void __cudaRegisterVar(Module* module, const void* host_variable,
                                  const char* /*device_address*/, const char* symbol) {
  with_registry([&](Registry& registry) { registry.add_variable(module, host_variable, symbol); });
}

SMX_EXPORT void __cudaRegisterTexture(Module* module, const void* reference, const char* symbol) {
  with_registry([&](Registry& registry) { registry.add_variable(module, reference, symbol); });
}
SMX_ALIAS(__cudaRegisterSurface, __cudaRegisterTexture);

// The host reaches a __managed__ variable through a pointer, which loading its module sets.
SMX_EXPORT void __cudaRegisterManagedVar(Module* module, void** host_pointer,
                                         const char* /*device_address*/, const char* symbol) {
  with_registry([&](Registry&) { module->managed.emplace_back(symbol, host_pointer); });
}

// Called before the host first uses one.
SMX_EXPORT char __cudaInitModule(Module* module) {
  const auto body = [&](Context& context) {
    try {
      if (module != nullptr) module->load(context.device);
    } catch (const Error& error) {
      abandon_run(error.what());
    }
  };
  return query(body) == Status::Success ? 1 : 0;
}

// NOLINTEND(bugprone-reserved-identifier)

}  // namespace smx::cuda
