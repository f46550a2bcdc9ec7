// The GTKWave view that goes with a waveform.
#pragma once

#include <filesystem>
#include <memory>

#include "sc_models/sm_interface.h"

namespace smx {

// Wraps the SM that writes `wave_file`, and writes a view beside that, with the extension .gtkw. It
// opens at the SM's first issue. A view that the user has saved from GTKWave is left as it is.
std::unique_ptr<SmModel> with_wave_view(std::unique_ptr<SmModel> sm,
                                        const std::filesystem::path& wave_file,
                                        const Settings& settings);

}  // namespace smx
