// Surface loads, stores and reductions, and the queries of surfaces and textures.
#include "toolchain/lowering/image.h"
#include "toolchain/lowering/packing.h"

namespace smx::ptx {
namespace {

using Layout = TextureDescriptor;

Word texel_bytes(const Descriptor& surface) {
  const std::vector<Word> format = surface.words(offsetof(Layout, channels), 2);
  return surface.b.product(format[0], format[1]).low;
}

// Runs `access` with the address of `bytes` bytes, unless the boundary mode leaves it out.
void at_surface(Site& s, const ImageOperand& image, Word byte, Word bytes,
                const std::function<void(const Address&)>& access) {
  Builder& b = s.b;
  const Descriptor& surface = image.descriptor;
  if (image.is_cube) s.fail("a surface has no such geometry");
  const unsigned mode = s.take_choice({".trap", ".clamp", ".zero"}).value_or(0);
  std::array<Word, 3> at{byte, {}, image.layer};
  std::copy(image.coordinates.begin() + 1, image.coordinates.end(), at.begin() + 1);
  Word outside = kFalse;
  for (unsigned axis = 0; axis < at.size(); ++axis) {
    if (!at[axis].present()) continue;
    Number last = b.difference(surface.size(axis), imm(1));
    if (axis == 0) {
      const Number row = b.product(surface.size(0), texel_bytes(surface));
      last = b.logic(Logic::AND, b.difference(row, bytes), b.negative(bytes));
    }
    const bool is_layer = axis == 2 && image.layer.present();
    const Word inside =
        (is_layer ? b.extreme(false, at[axis], last, false) : b.clamp(at[axis], imm(0), last)).low;
    const Word beyond = b.combine(Logic::OR, b.compare(IntCompare::NE, inside, at[axis]),
                                  b.compare(IntCompare::LT, last, imm(0), true));
    outside = b.combine(Logic::OR, outside, beyond);
    at[axis] = inside;
  }
  if (mode == 0) b.trap_if(outside, TrapReason::OutsideSurface);
  b.when(mode == 2 ? !outside : kTrue, [&] {
    access({Space::Global, surface.locate(at[0], at[1], at[2])});
  });
}

// Each element is converted to the surface's own format.
void lower_formatted_store(Site& s) {
  Builder& b = s.b;
  const Type type = s.type("b", 32, 32);
  const std::vector<Word> values = pack(s, s.elements(s.argument(1), s.take_vector()), type);
  const ImageOperand image(s, 0, kS32);
  const Descriptor& surface = image.descriptor;
  const Word texel = texel_bytes(surface);
  at_surface(s, image, b.product(image.coordinates[0], texel).low, texel, [&](Address address) {
    const Word channels = surface.word(offsetof(Layout, channels));
    for (const unsigned bytes : {1, 2, 4}) {
      b.when(surface.holds(offsetof(Layout, channel_bytes), bytes), [&] {
        for (unsigned i = 0; i < values.size(); ++i) {
          Number value = values[i];
          if (bytes != 4) {
            const Number as_unsigned = b.extreme(false, value, imm((1U << 8 * bytes) - 1), false);
            const Number integer = b.select(surface.is_kind(ChannelKind::Signed),
                                            b.saturate(value, 8 * bytes, true), as_unsigned);
            value = b.select(surface.is_kind(ChannelKind::Float),
                             b.emit(Opcode::F16FromF32, {}, value), integer);
          }
          address.offset = static_cast<int32_t>(i * bytes);
          transfer_if(b, b.compare(IntCompare::GT, channels, imm(i)), address,
                      {.is_store = true, .bytes = bytes, .data = {value.low}});
        }
      });
    }
  });
}

void lower_surface_transfer(Site& s) {
  Transfer transfer{.is_store = s.is("sust"), .cache = Cache::CG};
  transfer.is_store ? s.take_choice({".wb", ".cg", ".cs", ".wt"})
                    : s.take_choice({".ca", ".cg", ".cs", ".cv"});
  if (transfer.is_store && s.take(".p")) return lower_formatted_store(s);
  s.need(".b");
  const Type type = s.type("b", 8);
  const std::vector<Argument> items =
      s.elements(s.argument(transfer.is_store ? 1 : 0), s.take_vector());
  transfer.bytes = items.size() * type.bits / 8;
  std::vector<Word> loaded;
  if (transfer.is_store) {
    transfer.data = pack(s, items, type);
  } else {
    while (4 * loaded.size() < transfer.bytes) loaded.push_back(s.b.variable_like(imm(0)).low);
  }
  const ImageOperand image(s, transfer.is_store ? 0 : 1, kS32);
  at_surface(s, image, image.coordinates[0], imm(transfer.bytes), [&](const Address& address) {
    const std::vector<Word> words = transfer_at(s.b, address, transfer);
    for (size_t i = 0; i < words.size(); ++i) s.b.assign(loaded[i], words[i]);
  });
  if (!transfer.is_store) unpack(s, items, type, loaded);
}

void lower_surface_reduction(Site& s) {
  Builder& b = s.b;
  const bool by_sample = s.need_choice({".b", ".p"}) == 1;
  const Type type = s.type("bus", 32);
  const Atomic operation = need_atomic(s, type);
  const Number operand = s.read(1, type);
  const ImageOperand image(s, 0, kS32);
  const Word bytes = imm(type.bits / 8);
  const Word byte = b.product(image.coordinates[0], by_sample ? bytes : imm(1)).low;
  at_surface(s, image, byte, bytes, [&](const Address& address) {
    const bool by_format = by_sample && (operation == Atomic::UMIN || operation == Atomic::UMAX);
    b.either(
        by_format ? image.descriptor.is_kind(ChannelKind::Signed) : kFalse,
        [&] {
          update_in(b, address, {operation == Atomic::UMIN ? Atomic::MIN : Atomic::MAX, operand});
        },
        [&] {
          update_in(b, address, {operation, operand});
        });
  });
}

// PTX numbers channel types and orders as OpenCL does.
Word channel_data_type(const Descriptor& image) {
  Builder& b = image.b;
  const std::vector<Word> format = image.words(offsetof(Layout, channels), 4);
  const Word is_signed = image.is_kind(ChannelKind::Signed);
  const Number plain = b.select(is_signed, imm(0x10d7), imm(0x10da));
  const Number normalized = b.select(is_signed, imm(0x10d0), imm(0x10d2));
  const Number integer = b.select(b.compare(IntCompare::NE, format[3], imm(0)), normalized, plain);
  const Number first = b.select(image.is_kind(ChannelKind::Float), imm(0x10dc), integer);
  return b.sum(first, b.shift_right(format[1], imm(1), false)).low;
}

Word query(Site& s, const Descriptor& image) {
  Builder& b = s.b;
  const auto nibble = [&](uint32_t table, size_t offset) {
    return b.extend(
        b.shift_right(imm(table), b.shift_left(image.word(offset), imm(2)).low, false).low, 4,
        false);
  };
  if (s.is("txq") && s.take(".level")) {
    return image.at_level(b.extreme(false, s.word(2), imm(kMaxTextureLevels - 1), false).low)
        .size(s.need_choice({".width", ".height", ".depth"}));
  }
  if (const auto axis = s.take_choice({".width", ".height", ".depth"})) return image.size(*axis);
  if (s.take(".array_size")) return image.word(offsetof(Layout, layers));
  if (s.take(".channel_data_type")) return channel_data_type(image);
  if (s.take(".channel_order"))
    return b.sum(nibble(0x50200, offsetof(Layout, channels)), imm(0x10b0)).low;
  if (s.is("suq")) {
    s.need(".memory_layout");
    return imm(1);
  }
  if (s.take(".normalized_coords")) return image.word(offsetof(Layout, normalized_coordinates));
  if (s.take(".num_mipmap_levels")) return image.word(offsetof(Layout, mipmap_levels));
  if (s.take(".filter_mode")) return image.word(offsetof(Layout, filters));
  if (const auto axis = s.take_choice({".addr_mode_0", ".addr_mode_1", ".addr_mode_2"})) {
    return nibble(0x4130, offsetof(Layout, address_modes) + 4 * *axis);
  }
  s.need_choice({".num_samples", ".force_unnormalized_coords"});
  return imm(0);
}

void lower_query(Site& s) {
  const Type type = s.type("b", 32, 32);
  s.write(type, query(s, {s.b, s.read(address_argument(s, 1), kU64)}));
}

}  // namespace

void add_surface_handlers(Handlers& handlers) {
  for (const char* name : {"suld", "sust"}) handlers[name] = lower_surface_transfer;
  for (const char* name : {"suq", "txq"}) handlers[name] = lower_query;
  handlers["sured"] = lower_surface_reduction;
}

}  // namespace smx::ptx
