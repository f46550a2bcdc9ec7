// Shared memory's bank conflicts: which lanes one pass serves.
#pragma once

#include "arch/lanes.h"

namespace smx::sm {

// Kepler's row is 256 bytes across 32 banks. Successive 4-byte words lie in successive banks, or
// 8-byte words with `wide_banks`. Fermi's row is 128 bytes, and G80's is 64 across 16 banks, which
// serve a half-warp at a time. Each bank reads the row that its lowest pending lane wants, and
// serves every lane that wants that row.
LaneMask conflict_free_lanes(const Lanes& addresses, LaneMask pending, unsigned row_bytes,
                             bool wide_banks);

}  // namespace smx::sm
