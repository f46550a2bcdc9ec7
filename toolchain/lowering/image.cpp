#include "toolchain/lowering/image.h"

namespace smx::ptx {
namespace {

const Argument& brackets_of(Site& s, size_t index) {
  const Argument& brackets = s.argument(index);
  if (brackets.kind != Argument::Kind::Address || brackets.items.size() != 2) {
    s.fail("it needs an operand of the form [object, coordinates]");
  }
  return brackets;
}

std::vector<Argument> padded_elements(Site& s, const Argument& argument, unsigned count) {
  std::vector<Argument> items = s.elements(argument);
  if (items.size() < count || items.size() > 4) return s.elements(argument, count);
  items.resize(count);
  return items;
}

}  // namespace

std::vector<Word> Descriptor::words(size_t offset, unsigned count) const {
  return transfer_at(b, {Space::Global, address, static_cast<int32_t>(offset)},
                     {.bytes = 4 * count, .cache = Cache::NC});
}

Descriptor Descriptor::at_level(Word level) const {
  return {b, b.emit(Opcode::ImadWide, with(Unsigned), level, imm(sizeof(TextureLevel)), address)};
}

Number Descriptor::locate(Word byte, Word y, Word z) const {
  static_assert(offsetof(TextureLevel, row_bytes) == 8 &&
                offsetof(TextureLevel, slice_bytes) == 12);
  const std::vector<Word> level =
      words(offsetof(TextureDescriptor, levels), y.present() || z.present() ? 4 : 2);
  Number place = b.sum({level[0], level[1]}, {byte, imm(0)});
  if (y.present()) place = b.emit(Opcode::ImadWide, with(Unsigned), y, level[2], place);
  if (z.present()) place = b.emit(Opcode::ImadWide, with(Unsigned), z, level[3], place);
  return place;
}

ImageOperand::ImageOperand(Site& s, size_t index, Type coordinate_type)
    : descriptor{s.b, s.read(brackets_of(s, index).items[0], kU64)} {
  if (s.has(".2dms") || s.has(".a2dms")) s.fail("multi-sample textures are not supported");
  const unsigned geometry = s.need_choice({".1d", ".2d", ".3d", ".cube", ".a1d", ".a2d", ".acube"});
  const bool is_layered = geometry > 3;
  is_cube = geometry == 3 || geometry == 6;
  axes = is_cube ? 2 : geometry % 4 + 1;
  const unsigned first = is_layered ? 1 : 0;
  const unsigned count = first + (is_cube ? 3 : axes);
  const std::vector<Argument> items = padded_elements(s, brackets_of(s, index).items[1], count);
  if (is_layered) layer = s.read(items[0], kU32).low;
  for (unsigned i = first; i < count; ++i)
    coordinates.push_back(s.read(items[i], coordinate_type).low);
}

std::vector<Word> read_vector(Site& s, const Argument& argument, unsigned count, Type type) {
  std::vector<Word> words;
  for (const Argument& item : padded_elements(s, argument, count)) {
    words.push_back(s.read(item, type).low);
  }
  return words;
}

}  // namespace smx::ptx
