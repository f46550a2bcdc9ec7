// What textures and surfaces share: their descriptor (arch/texture.h), geometry and coordinates.
#pragma once

#include <cstddef>

#include "arch/texture.h"
#include "toolchain/lowering/access.h"

namespace smx::ptx {

// Reads a descriptor through the read-only cache. Loads whose result is never used are dropped.
struct Descriptor {
  Builder& b;
  Number address;

  // `count` words, from a multiple of their size.
  std::vector<Word> words(size_t offset, unsigned count) const;
  Word word(size_t offset) const { return words(offset, 1)[0]; }
  Word holds(size_t offset, uint32_t value) const {
    return b.compare(IntCompare::EQ, word(offset), imm(value));
  }
  Word is_kind(ChannelKind kind) const {
    return holds(offsetof(TextureDescriptor, kind), static_cast<uint32_t>(kind));
  }
  // Where `levels[0]` of the result is the given level of this one.
  Descriptor at_level(Word level) const;
  Word size(unsigned axis) const {
    return word(offsetof(TextureDescriptor, levels) + offsetof(TextureLevel, size) + 4 * axis);
  }
  // The address of a byte in a row. `y` and `z` may be absent.
  Number locate(Word byte, Word y, Word z) const;
};

// The bracketed operand of a texture or surface instruction.
struct ImageOperand {
  Descriptor descriptor;
  unsigned axes = 1;
  bool is_cube = false;
  Word layer;                     // Absent unless it is layered.
  std::vector<Word> coordinates;  // One for each axis, or a cubemap's direction.

  // Also takes the geometry's modifier.
  ImageOperand(Site& s, size_t index, Type coordinate_type);
};

// The first `count` elements of a vector operand, which may have padding after them.
std::vector<Word> read_vector(Site& s, const Argument& argument, unsigned count, Type type);

}  // namespace smx::ptx
