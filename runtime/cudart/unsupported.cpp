// The rest of libcudart. Each function exists, so that any program loads, and ends the run by name.
#include <fmt/core.h>

#include "runtime/cudart/context.h"

namespace smx::cuda {
namespace {

[[noreturn]] void refuse_call(std::string_view function) {
  if (function.ends_with("_ptsz") || function.ends_with("_ptds")) function.remove_suffix(5);
  refuse(fmt::format("the program called {}, which", function));
}

}  // namespace

#define SMX_UNSUPPORTED(function) \
  SMX_EXPORT void function() { refuse_call(#function); }
#define SMX_UNSUPPORTED_PTSZ(function) SMX_UNSUPPORTED(function) SMX_UNSUPPORTED(function##_ptsz)
#define SMX_UNSUPPORTED_PTDS(function) SMX_UNSUPPORTED(function) SMX_UNSUPPORTED(function##_ptds)
// NOLINTBEGIN(bugprone-reserved-identifier)
#include "runtime/cudart/unsupported.def"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace smx::cuda
