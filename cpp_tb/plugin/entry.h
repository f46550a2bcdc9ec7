// What an RTL plug-in exports.
#pragma once

#include "sc_models/sm_interface.h"

// The caller owns the result. `wave_file` is empty, unless the plug-in was built to trace.
extern "C" [[gnu::visibility("default")]] smx::SmModel* smx_make_rtl_sm(
    const smx::Settings& settings, unsigned sm, const char* wave_file);
