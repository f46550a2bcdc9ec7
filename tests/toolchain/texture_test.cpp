// Textures and surfaces, against the formulas of the CUDA programming guide.
#include "arch/texture.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "tests/toolchain/ptx_runner.h"

namespace smx::test {
namespace {

using testing::ElementsAre;
using Point = std::array<float, 3>;

uint32_t bits(float x) { return std::bit_cast<uint32_t>(x); }

float texel(int x, int y, int z) { return static_cast<float>(1 + x * x + 32 * y + 256 * z); }

// One float channel, with padding after each row.
TextureLevel make_level(std::array<uint32_t, 3> size, float offset = 0) {
  std::vector<float> data;
  for (uint32_t row = 0; row < size[1] * size[2]; ++row) {
    for (uint32_t x = 0; x <= size[0]; ++x)
      data.push_back(offset + texel(x, row % size[1], row / size[1]));
  }
  return {upload(data), 4 * (size[0] + 1), 4 * (size[0] + 1) * size[1], size};
}

// The body finds the object's handle in x64.
Program with_object(const TextureDescriptor& descriptor, const std::string& body) {
  return {fmt::format("mov.u64 x64, {}; {}", upload(std::array{descriptor}), body)};
}

std::vector<float> sample(const TextureDescriptor& texture, const std::string& body,
                          const std::vector<Point>& points) {
  std::vector<Row> rows(points.size());
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = {bits(points[i][0]), bits(points[i][1]), bits(points[i][2])};
  std::vector<float> values;
  for (const uint32_t result : with_object(texture, body).run(rows))
    values.push_back(std::bit_cast<float>(result));
  return values;
}

float reference(const TextureDescriptor& t, unsigned axes, const Point& point) {
  float total = 0;
  for (unsigned corner = 0; corner < (t.filters != 0 ? 1U << axes : 1); ++corner) {
    std::array<int, 3> at{};
    float weight = 1;
    bool outside = false;
    for (unsigned axis = 0; axis < axes; ++axis) {
      const int size = static_cast<int>(t.levels[0].size[axis]);
      const float x =
          point[axis] * (t.normalized_coordinates != 0 ? size : 1) - (t.filters != 0 ? 0.5F : 0);
      const bool upper = (corner >> axis & 1) != 0;
      if (t.filters != 0) weight *= upper ? x - std::floor(x) : 1 - (x - std::floor(x));
      int i = static_cast<int>(std::floor(x)) + upper;
      const AddressMode mode = t.address_modes[axis];
      if (t.normalized_coordinates != 0 && mode == AddressMode::Wrap) i = (i + 100 * size) % size;
      while (t.normalized_coordinates != 0 && mode == AddressMode::Mirror && (i < 0 || i >= size)) {
        i = i < 0 ? -1 - i : 2 * size - 1 - i;
      }
      at[axis] = std::clamp(i, 0, size - 1);
      outside |= mode == AddressMode::Border && at[axis] != i;
    }
    total += weight * (outside ? std::bit_cast<float>(t.border[0]) : texel(at[0], at[1], at[2]));
  }
  return total;
}

TEST(Textures, EachAddressModeAndFilterInEachDimension) {
  std::mt19937 random(1);
  for (unsigned variant = 0; variant < 48; ++variant) {
    const unsigned axes = variant / 16 + 1;
    TextureDescriptor t;
    t.filters = variant % 2;
    t.normalized_coordinates = variant / 2 % 2;
    for (unsigned axis = 0; axis < 3; ++axis)
      t.address_modes[axis] = static_cast<AddressMode>((variant / 4 + axis) % 4);
    t.border[0] = bits(-7);
    t.levels[0] = make_level({5, axes > 1 ? 3U : 1, axes > 2 ? 4U : 1});
    std::vector<Point> points(200);
    std::vector<float> expected;
    for (Point& point : points) {  // In steps that make every sum exact.
      for (float& x : point) x = static_cast<float>(static_cast<int>(random() % 200) - 64) / 16;
      expected.push_back(reference(t, axes, point));
    }
    const std::array coordinates{"a32", "a32, b32", "a32, b32, c32, c32"};
    EXPECT_EQ(sample(t,
                     fmt::format("tex.{}d.v4.f32.f32 {{d32, _, _, _}}, [x64, {{{}}}];", axes,
                                 coordinates[axes - 1]),
                     points),
              expected)
        << "variant " << variant;
  }
}

TEST(Textures, EachFormat) {
  using enum ChannelKind;
  const auto check_format = [](ChannelKind kind, uint32_t channels, uint32_t bytes,
                               const std::string& type, const std::array<uint32_t, 4>& expected,
                               uint32_t srgb = 0) {
    TextureDescriptor t{.channels = channels,
                        .channel_bytes = bytes,
                        .kind = kind,
                        .reads_normalized = type == "f32" && kind != Float,
                        .srgb = srgb};
    std::vector<uint8_t> data(channels * bytes);  // The second texel is the one that is read.
    const std::array<uint8_t, 16> second{0x00, 0x3c, 0x80, 0xff, 5,  6, 7, 8,
                                         9,    0,    0,    0,    10, 0, 0, 0};
    data.insert(data.end(), second.begin(), second.begin() + channels * bytes);
    t.levels[0] = {upload(data), 0, 0, {2, 1, 1}};
    for (unsigned i = 0; i < 4; ++i) {
      const auto results =
          with_object(
              t,
              fmt::format(".reg .v4 .b32 v; tex.1d.v4.{}.s32 v, [x64, {{a32}}]; mov.b32 d32, v.{};",
                          type, "xyzw"[i]))
              .run({{1}, {2}, {~0U}});
      EXPECT_NEAR(results[0], expected[i], srgb * 16)
          << type << ", " << bytes << " bytes, channel " << i;
      EXPECT_EQ(results[1] | results[2], 0U);
    }
  };
  check_format(Unsigned, 1, 1, "u32", {0, 0, 0, 1});
  check_format(Signed, 4, 1, "s32", {0, 0x3c, -128U, -1U});
  check_format(Unsigned, 4, 2, "u32", {0x3c00, 0xff80, 0x0605, 0x0807});
  check_format(Signed, 4, 4, "s32", {0xff803c00, 0x08070605, 9, 10});
  check_format(Unsigned, 4, 1, "f32", {0, bits(60.0F / 255), bits(128.0F / 255), bits(1)});
  check_format(Signed, 4, 1, "f32", {0, bits(60.0F / 127), bits(-1), bits(-1.0F / 127)});
  check_format(Signed, 2, 2, "f32", {bits(15360.0F / 32767), bits(-128.0F / 32767), 0, bits(1)});
  check_format(Float, 1, 2, "f32", {bits(1), 0, 0, bits(1)});
  check_format(Unsigned, 4, 1, "f32", {0, bits(0.045186204F), bits(0.2158605F), bits(1)}, 1);
}

TEST(Textures, LayersCubemapsOffsetsAndGathers) {
  TextureDescriptor t;
  t.levels[0] = make_level({4, 4, 12});
  EXPECT_THAT(sample(t,
                     "cvt.rzi.u32.f32 c32, c32; tex.a2d.v4.f32.f32 {d32, _, _, _}, [x64, {c32, "
                     "a32, b32, b32}], {1, -1};",
                     {{1, 2, 3}, {0, 1, 99}}),
              ElementsAre(texel(2, 1, 3), texel(1, 0, 11)));
  EXPECT_THAT(sample(t, "tex.acube.v4.f32.f32 {d32, _, _, _}|p, [x64, {1, a32, b32, c32}];",
                     {{4, 1, 3}, {-4, 1, 3}, {1, 4, 3}, {1, -4, 3}, {1, 3, 4}, {1, 3, -4}}),
              ElementsAre(texel(0, 1, 6), texel(3, 1, 7), texel(2, 3, 8), texel(2, 0, 9),
                          texel(2, 0, 10), texel(1, 0, 11)));
  std::vector<float> gathered;
  for (const char* results : {"d32, _, _, _", "_, d32, _, _", "_, _, d32, _", "_, _, _, d32"}) {
    gathered.push_back(sample(
        t, fmt::format("tld4.r.2d.v4.f32.f32 {{{}}}, [x64, {{a32, b32}}];", results), {{2, 1}})[0]);
  }
  EXPECT_THAT(gathered,
              ElementsAre(texel(1, 1, 0), texel(2, 1, 0), texel(2, 0, 0), texel(1, 0, 0)));
  EXPECT_THAT(with_object(t, "tex.1d.v2.f16x2.s32 {d32, _}, [x64, {1}];").run({{}}),
              ElementsAre(0x4000));
}

TEST(Textures, MipmapsByLevelAndByGradient) {
  TextureDescriptor t{.normalized_coordinates = 1, .mipmap_levels = 3, .max_level = 9};
  for (unsigned i = 0; i < 3; ++i) t.levels[i] = make_level({8U >> i, 4U >> i, 1}, 1000.0F * i);
  const std::string by_level = "tex.level.2d.v4.f32.f32 {d32, _, _, _}, [x64, {a32, b32}], c32;";
  EXPECT_THAT(sample(t, by_level, {{0.5, 0, -1}, {0.5, 0, 0.75}, {0.5, 0, 7}}),
              ElementsAre(17, 1005, 2002));
  EXPECT_THAT(
      sample(t,
             "tex.grad.2d.v4.f32.f32 {d32, _, _, _}, [x64, {a32, b32}], {0.125, 0.0}, {0.0, c32};",
             {{0.5, 0, 0}, {0.5, 0, 0.5}, {0.5, 0, 1}}),
      ElementsAre(17, 1005, 2002));
  t.filters_levels = 1;
  t.level_bias = 0.5;
  EXPECT_THAT(sample(t, by_level, {{0.5, 0, -0.25}, {0.5, 0, 1}}), ElementsAre(264, 1503.5));
  EXPECT_THAT(with_object(t, "txq.level.width.b32 d32, [x64], a32;").run({{0}, {2}}),
              ElementsAre(8, 2));
}

TEST(Textures, AReferenceIsADescriptorAndReadsZeroUntilItIsBound) {
  TextureDescriptor t;
  t.levels[0] = make_level({4, 1, 1});
  std::string bind = fmt::format("mov.u64 x64, {};", upload(std::array{t}));
  for (size_t at = 0; at < sizeof t; at += 8) {
    bind += fmt::format("ld.u64 y64, [x64+{0}]; st.global.u64 [bound+{0}], y64;", at);
  }
  Program{
      .body = bind + R"(membar.gl; tex.1d.v4.f32.s32 {d32, _, _, _}, [bound, {2}];
              mov.u64 x64, unbound; tex.2d.v4.f32.f32 {x32, _, _, _}, [x64, {0.5, 0.5}]; add.u32 d32, d32, x32;)",
      .module = ".global .texref bound; .visible .global .texref unbound; .global .surfref other;"}
      .expect(1, [](uint32_t) { return bits(texel(2, 0, 0)); });
}

TEST(Textures, Queries) {
  TextureDescriptor t{.channels = 2,
                      .channel_bytes = 2,
                      .kind = ChannelKind::Unsigned,
                      .address_modes = {AddressMode::Clamp, AddressMode::Border},
                      .layers = 7};
  t.levels[0].size = {5, 6, 7};
  for (const auto& [query, expected] : {std::pair{"txq.height", 6},
                                        {"suq.array_size", 7},
                                        {"txq.addr_mode_0", 3},
                                        {"txq.addr_mode_1", 4},
                                        {"suq.channel_order", 0x10b2},
                                        {"txq.channel_data_type", 0x10db}}) {
    EXPECT_THAT(with_object(t, fmt::format("{}.b32 d32, [x64];", query)).run({{}}),
                ElementsAre(expected))
        << query;
  }
}

TEST(Surfaces, BoundaryModes) {
  TextureDescriptor s;
  s.levels[0] = make_level({4, 3, 2});
  const std::vector<Row> rows{{8, 1}, {16, 1}, {-4U, 7}};
  const auto load = [&](const std::string& mode) {
    return with_object(s, "suld.b.a2d.b32." + mode + " d32, [x64, {1, a32, b32, b32}];");
  };
  EXPECT_THAT(load("zero").run(rows), ElementsAre(bits(texel(2, 1, 1)), 0, 0));
  EXPECT_THAT(load("clamp").run(rows),
              ElementsAre(bits(texel(2, 1, 1)), bits(texel(3, 1, 1)), bits(texel(0, 2, 1))));
  EXPECT_THAT(fault_of(load("trap"), rows),
              testing::HasSubstr("thread (1,0,0): access outside a surface"));
}

TEST(Surfaces, StoresAndReductions) {
  TextureDescriptor s{.channels = 4, .channel_bytes = 1, .kind = ChannelKind::Signed};
  s.levels[0] = {upload(std::array<uint32_t, 6>{}), 12, 0, {2, 2, 1}};
  with_object(s, R"(sust.b.2d.v2.b16.zero [x64, {a32, 0}], {1, 2};
                    sust.p.2d.v4.b32.trap [x64, {0, 1}], {1, -2, 300, -300};
                    sured.b.add.2d.u32.clamp [x64, {100, 100}], 5;
                    sured.p.min.1d.b32.trap [x64, {0}], -1;)")
      .run({{4}, {8}});
  EXPECT_THAT(download(s.levels[0].base, 6), ElementsAre(-1U, 0x20001, 0, 0x807ffe01, 10, 0));
}

}  // namespace
}  // namespace smx::test
