/* `smx nvcc` puts this before the toolkit's header of the same name. */
#pragma GCC system_header

#include "dropped_api.h"

/* Only now the toolkit's. */
#include_next <cuda_runtime_api.h>
