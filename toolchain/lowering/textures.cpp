// tex and tld4: from coordinates to texels, and the filters between texels and between levels.
#include "toolchain/lowering/division.h"
#include "toolchain/lowering/reals.h"
#include "toolchain/lowering/texels.h"

namespace smx::ptx {
namespace {

using Layout = TextureDescriptor;

// A filter's weights have this many bits, as in CUDA.
constexpr unsigned kFractionBits = 8;
constexpr double kSteps = 1 << kFractionBits;

class Sampler {
 public:
  Sampler(Site& s, Type coordinate_type, bool as_float)
      : b_(s.b), f_{s.b, false}, image_(s, 1, coordinate_type), as_float_(as_float) {
    if (!image_.is_cube) return;
    if (!coordinate_type.is_float()) s.fail("a cubemap needs .f32 coordinates");
    choose_face();
  }

  const Descriptor& texture() const { return image_.descriptor; }

  // The operands from `index` on.
  void take_offsets(Site& s, size_t index) {
    offsets_.assign(image_.axes, imm(0));
    if (index < s.argument_count() && s.argument(index).kind == Argument::Kind::List &&
        !image_.is_cube) {
      offsets_ = read_vector(s, s.argument(index++), image_.axes, kS32);
    }
    if (index < s.argument_count()) s.fail("depth textures are not supported");
  }

  // The level at which the longer of two gradients spans one texel.
  Number level_of_gradients(Site& s) const {
    Number longest = imm(0);
    for (const size_t operand : {2, 3}) {
      const std::vector<Word> gradient =
          read_vector(s, s.argument(operand), image_.is_cube ? 3 : image_.axes, kF32);
      Number square = imm(0);
      for (unsigned axis = 0; axis < gradient.size(); ++axis) {
        Number texels = in_texels(texture(), image_.is_cube ? 0 : axis, gradient[axis]);
        if (image_.is_cube) texels = f_.multiply(texels, face_scale_);
        square = f_.fma(texels, texels, square);
      }
      longest = f_.extreme(true, longest, square);
    }
    return f_.multiply(b_.emit(Opcode::Mufu, with(Function::LG2), longest), f_.constant(0.5));
  }

  // At integer coordinates.
  Texel fetch(const Descriptor& level) const {
    std::array<Word, 3> at{Word{}, Word{}, slice(level)};
    Word outside = kFalse;
    for (unsigned axis = 0; axis < image_.axes; ++axis) {
      at[axis] = b_.sum(image_.coordinates[axis], offsets_[axis]).low;
      outside =
          b_.combine(Logic::OR, outside, b_.compare(IntCompare::GE, at[axis], level.size(axis)));
    }
    return read_texel(texture(), level, at, as_float_, outside, [](unsigned) { return imm(0); });
  }

  // One turn of the loop for the nearest texel, and one for each corner of a linear filter.
  Texel sample(const Descriptor& level) const {
    if (!as_float_) return corner(level, positions(level, kFalse), imm(0));
    const Word filters = texture().word(offsetof(Layout, filters));
    const std::vector<Word> fixed = positions(level, b_.compare(IntCompare::NE, filters, imm(0)));
    return blend(b_.product(filters, imm((1 << image_.axes) - 1)).low, [&](Word index) {
      const Texel texel = corner(level, fixed, index);
      Number weight = f_.constant(1);
      for (unsigned axis = 0; axis < image_.axes; ++axis) {
        weight = f_.multiply(weight, weight_of(fixed[axis], b_.field(index, axis, 1, false)));
      }
      return std::pair{texel, weight};
    });
  }

  Texel sample_mipmap(Number wanted) const {
    const std::vector<Word> limits = texture().words(offsetof(Layout, filters_levels), 4);
    const Word filters = as_float_ ? limits[0] : imm(0);
    wanted = f_.extreme(false, f_.extreme(true, f_.add(wanted, limits[1]), limits[2]), limits[3]);
    const Number bias = b_.select(b_.compare(IntCompare::NE, filters, imm(0)), f_.constant(0.5),
                                  f_.constant(kSteps / 2));
    const Word fixed = b_.extreme(true, to_fixed(wanted, bias), imm(0), true).low;
    return blend(filters, [&](Word index) {
      const Number level = b_.sum(b_.shift_right(fixed, imm(kFractionBits), true), index);
      const Texel texel = sample(nearest_level(level.low));
      return std::pair{texel, weight_of(fixed, index)};
    });
  }

  Descriptor nearest_level(Word level) const {
    const Number count =
        b_.extreme(true, texture().word(offsetof(Layout, mipmap_levels)), imm(1), true);
    return texture().at_level(b_.clamp(level, imm(0), b_.difference(count, imm(1))).low);
  }

  // One channel of the four texels that a linear filter would blend.
  Texel gather(unsigned channel) const {
    const std::vector<Word> fixed = positions(texture(), kTrue);
    Texel texels;
    for (unsigned i = 0; i < texels.size(); ++i) {
      texels[i] = corner(texture(), fixed, imm(std::array{2, 3, 1, 0}[i]))[channel];
    }
    return texels;
  }

  unsigned axes() const { return image_.axes; }

 private:
  // The longest component of the direction picks the face, and the others the place on it.
  void choose_face() {
    const auto [x, y, z] =
        std::array{image_.coordinates[0], image_.coordinates[1], image_.coordinates[2]};
    const auto exceeds = [&](Word p, Word q) {
      return b_.compare(FloatCompare::GT, p, q, with(AbsA, AbsB));
    };
    const Word along_x = b_.combine(Logic::AND, exceeds(x, y), exceeds(x, z));
    const Word along_y = b_.combine(Logic::AND, !along_x, exceeds(y, z));
    const auto pick = [&](Number for_x, Number for_y, Number for_z) {
      return b_.select(along_x, for_x, b_.select(along_y, for_y, for_z));
    };
    const auto flipped = [&](Number value, Number by) { return b_.logic(Logic::XOR, value, by); };
    const Number major = pick(x, y, z);
    const Number sign = b_.logic(Logic::AND, major, imm(kSignBit));
    const Number down = flipped(y, imm(kSignBit));
    const Number across = pick(flipped(flipped(z, imm(kSignBit)), sign), x, flipped(x, sign));
    const Number along = pick(down, flipped(z, sign), down);
    face_ = b_.sum(pick(imm(0), imm(2), imm(4)), b_.shift_right(sign, imm(31), false)).low;
    face_scale_ = f_.multiply(f_.estimate(Function::RCP, flipped(major, sign)), f_.constant(0.5));
    image_.coordinates = {f_.fma(across, face_scale_, f_.constant(0.5)).low,
                          f_.fma(along, face_scale_, f_.constant(0.5)).low};
  }

  // The z of a layer or face, or an absent word.
  Word slice(const Descriptor& level) const {
    if (!image_.layer.present()) return face_;
    const Number depth = level.size(2);
    const Number layer = b_.extreme(false, image_.layer, b_.difference(depth, imm(1)), false);
    if (!image_.is_cube) return layer.low;
    const Number first =
        b_.extreme(false, b_.product(layer, imm(6)), b_.difference(depth, imm(6)), false);
    return b_.sum(first, face_).low;
  }

  Word is_normalized() const {
    return image_.is_cube ? kTrue : texture().holds(offsetof(Layout, normalized_coordinates), 1);
  }

  Number in_texels(const Descriptor& level, unsigned axis, Word coordinate) const {
    const Number size = b_.emit(Opcode::F32FromI32, {}, level.size(axis));
    return f_.multiply(coordinate, b_.select(is_normalized(), size, f_.constant(1)));
  }

  Word to_fixed(Number x, Number bias) const {
    return b_.word(Opcode::I32FromF32, with(Round::RM),
                   f_.fma(x, f_.constant(kSteps), bias, Round::RM));
  }

  // In fixed point. A filter measures from the centres of texels, and rounds to nearest.
  std::vector<Word> positions(const Descriptor& level, Word filters) const {
    const Number bias = b_.select(filters, f_.constant(0.5 - kSteps / 2), f_.constant(0));
    std::vector<Word> fixed;
    for (unsigned axis = 0; axis < image_.axes; ++axis) {
      fixed.push_back(to_fixed(in_texels(level, axis, image_.coordinates[axis]), bias));
    }
    return fixed;
  }

  // Of the lower neighbour if `side` is 0, and else of the upper one.
  Number weight_of(Word fixed, Word side) const {
    const Number fraction = b_.extend(fixed, kFractionBits, false);
    const Number steps = b_.select(b_.compare(IntCompare::NE, side, imm(0)), fraction,
                                   b_.difference(imm(1 << kFractionBits), fraction));
    return f_.multiply(b_.emit(Opcode::F32FromI32, {}, steps), f_.constant(1 / kSteps));
  }

  // The weighted sum of the terms numbered 0 to `last`. A lone term keeps its bits.
  Texel blend(Word last, const std::function<std::pair<Texel, Number>(Word)>& term) const {
    Texel total;
    for (Word& channel : total) channel = b_.variable_like(imm(0)).low;
    const Word index = b_.variable_like(imm(0)).low;
    b_.repeat([&] {
      const auto [texel, weight] = term(index);
      const Word is_lone = b_.compare(IntCompare::EQ, last, imm(0));
      for (unsigned i = 0; i < total.size(); ++i) {
        b_.assign(total[i], b_.select(is_lone, texel[i], f_.fma(texel[i], weight, total[i])));
      }
      b_.assign(index, b_.sum(index, imm(1)));
      return b_.compare(IntCompare::LE, index, last);
    });
    return total;
  }

  // Brings an index that lies outside the texture back in, or leaves it there for the border.
  Word resolve(Word index, Word size, unsigned axis) const {
    const Number clamped = b_.clamp(index, imm(0), b_.difference(size, imm(1)));
    if (image_.is_cube) return clamped.low;
    const Word mode = texture().word(offsetof(Layout, address_modes) + 4 * axis);
    const auto is = [&](AddressMode which) {
      return b_.compare(IntCompare::EQ, mode, imm(static_cast<uint32_t>(which)));
    };
    const Word result = b_.variable_like(b_.select(is(AddressMode::Border), index, clamped)).low;
    const Word repeats = b_.combine(Logic::OR, is(AddressMode::Wrap), is(AddressMode::Mirror));
    b_.when(b_.combine(Logic::AND, repeats, is_normalized()), [&] {
      const Number period = b_.select(is(AddressMode::Mirror), b_.sum(size, size), size);
      const Number sign = b_.widen(index, true).high;  // Below zero, it counts from the far end.
      const Number left =
          divide_integers(b_, b_.logic(Logic::XOR, index, sign), period, false, true);
      const Number phase =
          b_.sum(b_.logic(Logic::XOR, left, sign), b_.logic(Logic::AND, period, sign));
      const Number mirrored = b_.sum(period, b_.complement(phase));
      b_.assign(result, b_.select(b_.compare(IntCompare::LT, phase, size), phase, mirrored));
    });
    return result;
  }

  // Each bit of `index` moves one texel along its axis.
  Texel corner(const Descriptor& level, const std::vector<Word>& fixed, Word index) const {
    std::array<Word, 3> at{Word{}, Word{}, slice(level)};
    std::array<Word, 3> sizes;
    for (unsigned axis = 0; axis < image_.axes; ++axis) {
      const Number whole =
          b_.sum(b_.shift_right(fixed[axis], imm(kFractionBits), true), offsets_[axis]);
      sizes[axis] = level.size(axis);
      at[axis] = b_.variable_like(b_.sum(whole, b_.field(index, axis, 1, false))).low;
      b_.when(b_.compare(IntCompare::GE, at[axis], sizes[axis]),
              [&] { b_.assign(at[axis], resolve(at[axis], sizes[axis], axis)); });
    }
    Word outside = kFalse;
    for (unsigned axis = 0; axis < image_.axes; ++axis) {
      outside = b_.combine(Logic::OR, outside, b_.compare(IntCompare::GE, at[axis], sizes[axis]));
    }
    return read_texel(texture(), level, at, as_float_, outside, [&](unsigned channel) {
      return texture().word(offsetof(Layout, border) + 4 * channel);
    });
  }

  Builder& b_;
  Reals f_;
  ImageOperand image_;
  bool as_float_;
  std::vector<Word> offsets_;
  Word face_;
  Number face_scale_;  // From a cubemap's direction to the coordinates on its face.
};

// Every texel is resident, which is what a predicate result tells.
void write_texel(Site& s, Texel texel, Type type, bool in_pairs) {
  const Argument& results = s.argument(0);
  const bool has_predicate = results.kind == Argument::Kind::Pair;
  if (has_predicate) s.write(results.items[1], kPredicate, kTrue);
  if (type.bits == 16) {
    for (Word& channel : texel) channel = s.b.word(Opcode::F16FromF32, {}, channel);
  }
  const std::vector<Argument> items =
      s.elements(has_predicate ? results.items[0] : results, in_pairs ? 2 : 4);
  for (size_t i = 0; i < items.size(); ++i) {
    if (in_pairs) {
      s.write(items[i], kU32, s.b.with_field(texel[2 * i], 16, 16, texel[2 * i + 1]));
    } else {
      s.write(items[i], type, texel[i]);
    }
  }
}

void lower_texture(Site& s) {
  const bool in_pairs = s.take(".f16x2");
  s.need(in_pairs ? ".v2" : ".v4");
  const Type type =
      in_pairs ? Type{Type::Kind::Float, 16} : s.type("usfh", s.has(".f16") ? 16 : 32, 32);
  const Type coordinate_type = s.type("sf", 32, 32);
  Sampler sampler(s, coordinate_type, type.is_float());
  const unsigned extra = s.take_choice({".base", ".level", ".grad"}).value_or(0);  // Operands.
  sampler.take_offsets(s, 2 + extra);
  Texel texel;
  if (!coordinate_type.is_float()) {
    if (extra == 2) s.fail("gradients need .f32 coordinates");
    texel = sampler.fetch(extra == 1 ? sampler.nearest_level(s.word(2)) : sampler.texture());
  } else if (extra == 0) {
    texel = sampler.sample(sampler.texture());
  } else {
    texel = sampler.sample_mipmap(extra == 1 ? s.read(2, kF32) : sampler.level_of_gradients(s));
  }
  write_texel(s, texel, type, in_pairs);
}

void lower_gather(Site& s) {
  s.need(".v4");
  const unsigned channel = s.need_choice({".r", ".g", ".b", ".a"});
  const Type type = s.type("usf", 32, 32);
  Sampler sampler(s, s.type("f", 32, 32), type.is_float());
  if (sampler.axes() != 2) s.fail("it needs a two-dimensional geometry");
  sampler.take_offsets(s, 2);
  write_texel(s, sampler.gather(channel), type, false);
}

}  // namespace

void add_texture_handlers(Handlers& handlers) {
  handlers.insert({{"tex", lower_texture}, {"tld4", lower_gather}});
}

}  // namespace smx::ptx
