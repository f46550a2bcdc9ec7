// The functional model: a GPU with no pipeline and no timing, built for speed.
#pragma once

#include <memory>

#include "sc_models/device.h"

namespace smx {

std::unique_ptr<Device> make_functional_device(const Settings& settings, RunOptions options);

}  // namespace smx
