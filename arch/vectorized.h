// For loops over a warp's lanes that should use the widest vectors that the host has.
#pragma once

#include "arch/lanes.h"

// Compiles a function, and all that it calls, for each of them. It must not throw.
#if defined(__x86_64__) && !defined(__clang__)
#define SMX_VECTORIZED \
  [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define SMX_VECTORIZED
#endif

namespace smx {

// All ones if the lane is in the mask, and else 0. Unlike a test, it keeps a loop in vectors.
template <typename Word = uint32_t>
constexpr Word ones_for(LaneMask lanes, Word lane) {
  return -(Word{lanes} >> lane & 1);
}

}  // namespace smx
