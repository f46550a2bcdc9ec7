// What a program learns about the GPU: cudaDeviceProp and cudaDeviceGetAttribute, from one table.
#pragma once

#include <cstddef>
#include <optional>

#include "arch/settings.h"

namespace smx::cuda {

// Fills a cudaDeviceProp as CUDA 12 or 13 lays it out.
void write_properties(const Settings& settings, int cuda_major, std::byte* out);

std::optional<int> device_attribute(const Settings& settings, int attribute);

}  // namespace smx::cuda
