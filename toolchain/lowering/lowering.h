// Turns a kernel's PTX, with every function that it calls, into the intermediate form.
#pragma once

#include "toolchain/ir/ir.h"
#include "toolchain/parser/syntax.h"

namespace smx::ptx {

// How many PTX statements a kernel may have once its calls are inlined.
constexpr size_t kMaxStatements = 250'000;

// Also sets the image's parameters and shared_bytes.
Graph lower_kernel(const Module& module, const Routine& kernel, const TranslateOptions& options,
                   KernelImage& image);

}  // namespace smx::ptx
