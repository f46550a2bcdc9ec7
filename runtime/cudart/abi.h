// The part of the CUDA runtime's binary interface that several files share. It is declared here
// so that smx builds without the CUDA Toolkit; tests/cli/programs checks it against the real one.
#pragma once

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

// 12 or 13: which libcudart.so this is.
int major_version();

}  // namespace smx::cuda
