// Registering, launching and asking about kernels.
#include <algorithm>
#include <array>
#include <vector>

#include "arch/occupancy.h"
#include "runtime/console.h"
#include "runtime/cudart/context.h"

namespace smx::cuda {
namespace {

// Indexed by cudaFuncCache and by cudaSharedMemConfig.
constexpr std::array<uint32_t, 4> kSharedKbOfCacheConfig{0, 48, 16, 32};
constexpr std::array<uint32_t, 3> kBankBytesOfConfig{0, 4, 8};

struct CallConfiguration {
  Dim3 grid;
  Dim3 block;
  size_t shared_bytes;
  Stream stream;
};

// A stack, since a launch's arguments may themselves launch kernels.
thread_local std::vector<CallConfiguration> configurations;

// cudaFuncAttributes.
struct FunctionAttributes {
  size_t shared_bytes;
  size_t constant_bytes;
  size_t local_bytes;
  int max_block_threads;
  int registers;
  int ptx_version;
  int binary_version;
  int caches_global_loads;
  int max_dynamic_shared_bytes;
  int preferred_carveout;
  std::array<int, 22> clusters_and_reserved;
};

template <size_t kCount>
uint32_t from_config(const std::array<uint32_t, kCount>& values, unsigned config) {
  if (config >= kCount) throw BadCall(Status::InvalidValue, "{} is not a configuration", config);
  return values[config];
}

template <size_t kCount>
int to_config(const std::array<uint32_t, kCount>& values, uint32_t value) {
  return std::ranges::find(values, value) - values.begin();
}

Preferences preferences_of(const Kernel& kernel, const Context& context) {
  const Preferences& own = kernel.preferences;
  const Preferences& general = context.resources.preferences;
  return {own.shared_kb != 0 ? own.shared_kb : general.shared_kb,
          own.bank_bytes != 0 ? own.bank_bytes : general.bank_bytes};
}

uint32_t saturate(size_t bytes) { return std::min<size_t>(bytes, UINT32_MAX); }

uint32_t resident_blocks(const Kernel& kernel, const Context& context, uint32_t threads,
                         size_t dynamic_shared_bytes) {
  const KernelImage& image = kernel.loaded->image;
  const Settings& settings = context.device.settings();
  if (threads > settings.max_block_threads ||
      (image.max_block_threads != 0 && threads > image.max_block_threads))
    return 0;
  return occupancy_of(settings, {threads, image.registers,
                                 uint64_t{image.shared_bytes} + saturate(dynamic_shared_bytes),
                                 preferences_of(kernel, context).shared_kb})
      .blocks;
}

std::vector<std::byte> pack_parameters(const KernelImage& image, void* const* arguments) {
  std::vector<std::byte> packed;
  for (size_t i = 0; i < image.parameters.size(); ++i) {
    if (arguments == nullptr || arguments[i] == nullptr)
      throw BadCall(Status::InvalidValue, "argument {} of {} is missing", i + 1, image.name);
    const auto* bytes = static_cast<const std::byte*>(arguments[i]);
    packed.resize(image.parameters[i].offset);
    packed.insert(packed.end(), bytes, bytes + image.parameters[i].bytes);
  }
  return packed;
}

// As on a GPU, the launch itself succeeds, and the calls after it return its fault.
void run_to_end(Context& context) {
  try {
    context.device.synchronize();
    clear_progress();
  } catch (const KernelFault& fault) {
    using enum KernelFault::Kind;
    if (fault.kind() == CycleLimit) abandon_run(fault.what());
    fail_run(fault.what());
    context.resources.lasting_error = fault.kind() == IllegalAddress ? Status::IllegalAddress
                                      : fault.kind() == Misaligned   ? Status::MisalignedAddress
                                      : fault.kind() == Deadlock     ? Status::LaunchTimeout
                                                                     : Status::LaunchFailure;
  } catch (const Error& difference) {
    abandon_run(difference.what());
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc's host code calls these names.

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

// Both are passed further arguments, which say nothing that the PTX does not.
SMX_EXPORT void __cudaRegisterFunction(Module* module, const void* host_function,
                                       const char* /*device_function*/, const char* symbol) {
  with_registry([&](Registry& registry) { registry.add_kernel(module, host_function, symbol); });
}

SMX_EXPORT void __cudaRegisterVar(Module* module, const void* host_variable,
                                  const char* /*device_address*/, const char* symbol,
                                  int /*is_extern*/, size_t bytes) {
  with_registry(
      [&](Registry& registry) { registry.add_variable(module, host_variable, symbol, bytes); });
}

SMX_EXPORT Status __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t shared_bytes,
                                              Stream stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return Status::Success;
}

SMX_EXPORT Status __cudaPopCallConfiguration(Dim3* grid, Dim3* block, size_t* shared_bytes,
                                             Stream* stream) {
  if (configurations.empty()) return last_error() = Status::MissingConfiguration;
  *grid = configurations.back().grid;
  *block = configurations.back().block;
  *shared_bytes = configurations.back().shared_bytes;
  *stream = configurations.back().stream;
  configurations.pop_back();
  return Status::Success;
}

// A kernel's handle is the address of its host function.
SMX_EXPORT Status __cudaGetKernel(const void** handle, const void* host_function) {
  *handle = host_function;
  return Status::Success;
}

SMX_EXPORT Status cudaLaunchKernel(const void* function, Dim3 grid, Dim3 block, void** arguments,
                                   size_t shared_bytes, Stream stream) {
  return launch_call([&](Context& context) {
    context.check_stream(stream);
    const Kernel& kernel = context.registry.loaded_kernel(function, context.device);
    const Preferences preferences = preferences_of(kernel, context);
    context.device.launch({kernel.loaded, grid, block, saturate(shared_bytes),
                           pack_parameters(kernel.loaded->image, arguments), preferences.shared_kb,
                           preferences.bank_bytes});
    run_to_end(context);
  });
}
SMX_ALIAS(cudaLaunchKernel_ptsz, cudaLaunchKernel);
SMX_ALIAS(__cudaLaunchKernel, cudaLaunchKernel);
SMX_ALIAS(__cudaLaunchKernel_ptsz, cudaLaunchKernel);

// NOLINTEND(bugprone-reserved-identifier)

SMX_EXPORT Status cudaFuncGetAttributes(FunctionAttributes* attributes, const void* function) {
  return call([&](Context& context) {
    const Kernel& kernel = context.registry.loaded_kernel(function, context.device);
    const KernelImage& image = kernel.loaded->image;
    const Settings& settings = context.device.settings();
    uint32_t threads = settings.max_block_threads;
    while (threads > 1 && resident_blocks(kernel, context, threads, 0) == 0) --threads;
    FunctionAttributes& out = result(attributes) = {};
    out.shared_bytes = image.shared_bytes;
    out.constant_bytes = kernel.module->ptx->constant_bytes();
    out.local_bytes = image.local_bytes;
    out.max_block_threads = threads;
    out.registers = image.registers;
    out.ptx_version = kernel.module->ptx->target();
    out.binary_version = settings.compute_capability;
    out.caches_global_loads = settings.l1_global;
    out.max_dynamic_shared_bytes = kMaxSharedBytes - std::min(image.shared_bytes, kMaxSharedBytes);
    out.preferred_carveout = -1;
  });
}

// The second form adds a flag about global caching, which never changes occupancy on Kepler.
SMX_EXPORT Status cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                                int threads, size_t shared_bytes) {
  return call([&](Context& context) {
    if (threads < 1) throw BadCall(Status::InvalidValue, "a block cannot have {} threads", threads);
    result(blocks) = resident_blocks(context.registry.loaded_kernel(function, context.device),
                                     context, threads, shared_bytes);
  });
}
SMX_ALIAS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
          cudaOccupancyMaxActiveBlocksPerMultiprocessor);

SMX_EXPORT Status cudaFuncSetCacheConfig(const void* function, unsigned config) {
  return call([&](Context& context) {
    context.registry.kernel(function).preferences.shared_kb =
        from_config(kSharedKbOfCacheConfig, config);
  });
}

SMX_EXPORT Status cudaFuncSetSharedMemConfig(const void* function, unsigned config) {
  return call([&](Context& context) {
    context.registry.kernel(function).preferences.bank_bytes =
        from_config(kBankBytesOfConfig, config);
  });
}

SMX_EXPORT Status cudaDeviceSetCacheConfig(unsigned config) {
  return call([&](Context& context) {
    context.resources.preferences.shared_kb = from_config(kSharedKbOfCacheConfig, config);
  });
}

SMX_EXPORT Status cudaDeviceSetSharedMemConfig(unsigned config) {
  return call([&](Context& context) {
    context.resources.preferences.bank_bytes = from_config(kBankBytesOfConfig, config);
  });
}

SMX_EXPORT Status cudaDeviceGetCacheConfig(int* config) {
  return call([&](Context& context) {
    result(config) = to_config(kSharedKbOfCacheConfig, context.resources.preferences.shared_kb);
  });
}

SMX_EXPORT Status cudaDeviceGetSharedMemConfig(int* config) {
  return call([&](Context& context) {
    const uint32_t preferred = context.resources.preferences.bank_bytes;
    result(config) =
        to_config(kBankBytesOfConfig,
                  preferred != 0 ? preferred : context.device.settings().shared_bank_bytes);
  });
}

}  // namespace smx::cuda
