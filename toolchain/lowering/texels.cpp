#include "toolchain/lowering/texels.h"

#include "toolchain/lowering/reals.h"

namespace smx::ptx {
namespace {

using Layout = TextureDescriptor;

// x / most, correctly rounded.
Number normalize(const Reals& f, Number integer, Number most) {
  const Number x = f.b.emit(Opcode::F32FromI32, {}, integer);
  const Number reciprocal = f.estimate(Function::RCP, most);
  const Number rough = f.multiply(x, reciprocal);
  return f.extreme(true, f.fma(f.residual(rough, most, x), reciprocal, rough), f.constant(-1));
}

Number decode_srgb(const Reals& f, Number x) {
  const Number base = f.fma(x, f.constant(1 / 1.055F), f.constant(0.055F / 1.055F));
  const Number exponent =
      f.multiply(f.b.emit(Opcode::Mufu, with(Function::LG2), base), f.constant(2.4F));
  const Number curve = f.extreme(false, f.b.emit(Opcode::Mufu, with(Function::EX2), exponent), x);
  return f.b.select(f.magnitude_is(FloatCompare::LE, x, 0.04045F),
                    f.multiply(x, f.constant(1 / 12.92F)), curve);
}

// Channels of one or two bytes.
void read_narrow(const Descriptor& texture, Number address, const Texel& texel, bool as_float) {
  Builder& b = texture.b;
  const Reals f{b, false};
  const std::vector<Word> format = texture.words(offsetof(Layout, channels), 4);
  const Word is_byte = b.compare(IntCompare::EQ, format[1], imm(1));
  const auto is = [&](ChannelKind kind) {
    return b.compare(IntCompare::EQ, format[2], imm(static_cast<uint32_t>(kind)));
  };
  const Word is_signed = is(ChannelKind::Signed);
  const Number most = b.select(is_byte, b.select(is_signed, f.constant(127), f.constant(255)),
                               b.select(is_signed, f.constant(32767), f.constant(65535)));
  for (int i = 0; i < 4; ++i) {
    const Word exists = i == 0 ? kTrue : b.compare(IntCompare::GT, format[0], imm(i));
    const auto load = [&](Word guard, int bytes) {
      return transfer_if(b, b.combine(Logic::AND, exists, guard),
                         {Space::Global, address, i * bytes},
                         {.bytes = static_cast<unsigned>(bytes), .cache = Cache::NC})[0];
    };
    const Word byte = load(is_byte, 1);
    const Number bits = b.select(is_byte, byte, load(!is_byte, 2));
    const Number extended = b.emit(Opcode::Bfe, {}, bits, b.shift_left(format[1], imm(11)));
    Number value = b.select(is_signed, extended, bits);
    if (as_float) {
      value =
          b.select(b.compare(IntCompare::NE, format[3], imm(0)), normalize(f, value, most), value);
      value = b.select(is(ChannelKind::Float), b.emit(Opcode::F32FromF16, {}, bits), value);
    }
    b.assign(texel[i], b.select(exists, value, texel[i]));
  }
  if (!as_float) return;
  b.when(texture.holds(offsetof(Layout, srgb), 1), [&] {
    for (unsigned i = 0; i < 3; ++i) b.assign(texel[i], decode_srgb(f, texel[i]));
  });
}

void read_words(Builder& b, Word channels, Number address, const Texel& texel) {
  for (int i = 0; i < 4; ++i) {
    const Word exists = i == 0 ? kTrue : b.compare(IntCompare::GT, channels, imm(i));
    const Word value = transfer_if(b, exists, {Space::Global, address, 4 * i},
                                   {.bytes = 4, .cache = Cache::NC})[0];
    b.assign(texel[i], b.select(exists, value, texel[i]));
  }
}

}  // namespace

Texel read_texel(const Descriptor& texture, const Descriptor& level, const std::array<Word, 3>& at,
                 bool as_float, Word outside, const std::function<Word(unsigned)>& border) {
  Builder& b = texture.b;
  Texel texel;  // A channel that the format lacks reads as 0, or as 1 if it is alpha.
  for (Word& channel : texel) channel = b.variable_like(imm(0)).low;
  b.assign(texel[3], as_float ? Reals{b, false}.constant(1) : imm(1));
  const std::vector<Word> format = texture.words(offsetof(Layout, channels), 2);
  const Word byte = b.product(at[0], b.product(format[0], format[1])).low;
  const Number address = level.locate(byte, at[1], at[2]);
  b.either(
      outside,
      [&] {
        for (unsigned i = 0; i < texel.size(); ++i) b.assign(texel[i], border(i));
      },
      [&] {
        b.either(
            b.compare(IntCompare::EQ, format[1], imm(4)),
            [&] { read_words(b, format[0], address, texel); },
            [&] { read_narrow(texture, address, texel, as_float); });
      });
  return texel;
}

}  // namespace smx::ptx
