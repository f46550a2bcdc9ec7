// Reads one texel of a texture, whose format is known only at run time.
#pragma once

#include "toolchain/lowering/image.h"

namespace smx::ptx {

using Texel = std::array<Word, 4>;

// `at` is x, y and z, of which the last two may be absent; `level` has their sizes and address.
// Where `outside` holds, nothing is read and the result is `border`.
Texel read_texel(const Descriptor& texture, const Descriptor& level, const std::array<Word, 3>& at,
                 bool as_float, Word outside, const std::function<Word(unsigned)>& border);

}  // namespace smx::ptx
