// Turns a kernel's PTX, with every function that it calls, into the intermediate form.
#pragma once

#include "toolchain/ir/ir.h"
#include "toolchain/parser/syntax.h"

namespace smx::ptx {

// How large a kernel may grow, with the functions that it calls, before it is optimised.
constexpr size_t kMaxOperations = 1'500'000;

// Also sets the image's parameters and shared_bytes.
Graph lower_kernel(const Module& module, const Routine& kernel, const TranslateOptions& options,
                   KernelImage& image);

}  // namespace smx::ptx
