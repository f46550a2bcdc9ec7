// The one file that is compiled once for each libcudart.so.
#include "runtime/cudart/abi.h"

int smx::cuda::major_version() { return SMX_CUDA_MAJOR; }
