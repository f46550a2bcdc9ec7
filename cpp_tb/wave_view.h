// The GTKWave view that goes with a waveform.
#pragma once

#include <filesystem>

#include "arch/settings.h"

namespace smx {

// Writes it beside `wave_file`, with the extension .gtkw. A view that is already there is the
// user's to keep, since GTKWave saves their changes in it.
void write_wave_view(const std::filesystem::path& wave_file, const Settings& settings);

}  // namespace smx
