// Marks a function whose loops over lanes should use the widest vectors that the host has.
#pragma once

#if defined(__x86_64__) && !defined(__clang__)
#define SMX_VECTORIZED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define SMX_VECTORIZED
#endif
