// Compiles a .cu file, unless the user's cache folder holds the result for these very inputs.
#pragma once

#include <cstdint>
#include <string>

namespace smx {

enum class CompileTo : uint8_t { Executable, Ptx };

// Returns the result's path. nvcc's messages go to standard error. Throws Error.
std::string compile_cached(const std::string& source, CompileTo kind);

}  // namespace smx
