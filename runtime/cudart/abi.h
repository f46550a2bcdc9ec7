// The part of the CUDA runtime's binary interface that several files share. It is declared here
// so that smx builds without the CUDA Toolkit; tests/cli/programs checks it against the real one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "arch/kernel.h"

#define SMX_EXPORT extern "C" __attribute__((visibility("default")))

// A second name for a function of the same file. CUDA's _ptsz and _ptds forms differ only in which
// stream is the default, and here all streams run in one order.
#define SMX_ALIAS(second_name, function) \
  SMX_EXPORT decltype(function) second_name __attribute__((alias(#function), nothrow))

namespace smx::cuda {

enum class Status : int {
  Success = 0,
#define SMX_CUDA_ERROR(name, code, text) name = code,
#include "runtime/cudart/errors.def"
};

// Streams and events are numbers to us, and pointers to the program.
enum class Stream : uintptr_t {};
enum class Event : uintptr_t {};

// cudaExtent, and cudaPos too.
struct Extent {
  size_t width = 0;
  size_t height = 0;
  size_t depth = 0;
};

// cudaPitchedPtr.
struct PitchedPointer {
  void* pointer;
  size_t pitch;
  size_t width;
  size_t height;
};

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

inline void* pointer_to(uint64_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline uint32_t saturate(size_t bytes) { return std::min<size_t>(bytes, UINT32_MAX); }

// 12 or 13: which libcudart.so this is.
int major_version();

}  // namespace smx::cuda
