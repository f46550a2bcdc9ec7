// What a request does to the contents of memory, apart from its timing.
#pragma once

#include "sc_models/device_memory.h"
#include "sc_models/sm_interface.h"

namespace smx {

// `reply`, unless null, gets the line as it was before. The request is not a fence.
void apply_request(const MemoryRequest& request, DeviceMemory& memory, Line* reply);

}  // namespace smx
