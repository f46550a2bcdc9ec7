/* nvcc's last pass, through the host's compiler, takes cudaDeviceProp afresh from this header. */
#pragma GCC system_header

#include "dropped_api.h"

/* Only now the toolkit's. */
#include_next <builtin_types.h>
