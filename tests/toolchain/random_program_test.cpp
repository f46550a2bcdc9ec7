// Random programs with loops, branches and far more live values than registers, run both on the
// model and by a small interpreter here.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <utility>

#include "tests/toolchain/ptx_runner.h"

namespace smx::test {
namespace {

constexpr unsigned kWords = 16, kPairs = 6, kFlags = 12, kCells = 8;

struct Thread {
  std::array<uint32_t, kWords> w{};
  std::array<uint64_t, kPairs> v{};
  std::array<bool, kFlags> f{};
  std::array<std::array<uint32_t, kCells>, 2> cells{};  // Its own local and shared memory.
  int fuel = 0;                                         // For backward branches.
  size_t next = 0;
};

struct Step {
  std::string text;
  std::function<void(Thread&)> run;
};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {
    const size_t length = 20 + pick(150);
    const unsigned branch_odds = 3 + pick(20);
    while (steps_.size() < length) {
      steps_.push_back(pick(branch_odds) == 0 ? branch(length) : guarded(compute()));
    }
  }

  std::string body() const {
    std::string text = fmt::format(
        ".reg .b32 w<{}>, fuel, own; .reg .b64 v<{}>, g<2>; .reg .pred f<{}>;\n"
        ".local .align 16 .b32 frame[8]; .shared .align 16 .b32 tile[64][8];\n"
        "mov.u32 fuel, 12; mov.u32 own, tile; mad.lo.u32 own, %tid.x, 32, own;\n"
        "cvta.local.u64 g0, frame; cvt.u64.u32 g1, own; cvta.shared.u64 g1, g1;\n",
        kWords, kPairs, kFlags);
    for (unsigned i = 0; i < kWords; ++i)
      text += fmt::format("mad.lo.u32 w{0}, a32, {0}, b32;\n", i);
    for (unsigned i = 0; i < kPairs; ++i)
      text += fmt::format("mad.lo.u64 v{0}, c64, {0}, e64;\n", i);
    for (unsigned i = 0; i < kFlags; ++i) text += fmt::format("setp.lt.s32 f{0}, w{0}, 0;\n", i);
    for (unsigned i = 0; i < 2 * kCells; ++i)
      text += fmt::format("st.u32 [g{}+{}], 0;\n", i % 2, i / 2 * 4);
    for (size_t i = 0; i < steps_.size(); ++i) text += fmt::format("L{}: {}\n", i, steps_[i].text);
    text += fmt::format("L{}:\n", steps_.size());
    const std::string mix = " mad.lo.u64 d64, d64, 33, x64;\n";
    for (unsigned i = 0; i < kWords; ++i) text += fmt::format("cvt.u64.u32 x64, w{};", i) + mix;
    for (unsigned i = 0; i < kPairs; ++i) text += fmt::format("mov.b64 x64, v{};", i) + mix;
    for (unsigned i = 0; i < kFlags; ++i) text += fmt::format("selp.b64 x64, 1, 0, f{};", i) + mix;
    return text;
  }

  uint64_t interpret(const Row& row) const {
    Thread t;
    t.fuel = 12;
    for (unsigned i = 0; i < kWords; ++i) t.w[i] = row[0] * i + row[1];
    for (unsigned i = 0; i < kPairs; ++i) t.v[i] = row[2] * i + row[3];
    for (unsigned i = 0; i < kFlags; ++i) t.f[i] = t.w[i] >> 31 != 0;
    while (t.next < steps_.size()) steps_[t.next++].run(t);
    uint64_t digest = 0;
    for (const uint64_t x : t.w) digest = digest * 33 + x;
    for (const uint64_t x : t.v) digest = digest * 33 + x;
    for (const bool x : t.f) digest = digest * 33 + (x ? 1 : 0);
    return digest;
  }

 private:
  unsigned pick(size_t count) { return random_() % count; }

  // To anywhere nearby, so loops may overlap and be entered in the middle.
  Step branch(size_t length) {
    const size_t here = steps_.size();
    const unsigned f = pick(kFlags);
    if (pick(3) == 0) {
      const size_t to = here - pick(std::min<size_t>(here + 1, 25));
      return {
          fmt::format("sub.u32 fuel, fuel, 1; setp.gt.and.s32 p, fuel, 0, f{}; @p bra L{};", f, to),
          [=](Thread& t) { t.next = --t.fuel > 0 && t.f[f] ? to : t.next; }};
    }
    const size_t to = std::min(length, here + 1 + pick(12));
    if (pick(8) == 0) return {fmt::format("bra L{};", to), [=](Thread& t) { t.next = to; }};
    return {fmt::format("@!f{} bra L{};", f, to),
            [=](Thread& t) { t.next = t.f[f] ? t.next : to; }};
  }

  Step guarded(const Step& step) {
    if (pick(6) != 0 || std::count(step.text.begin(), step.text.end(), ';') > 1) return step;
    const unsigned f = pick(kFlags);
    return {fmt::format("@f{} {}", f, step.text), [=](Thread& t) {
              if (t.f[f]) step.run(t);
            }};
  }

// In the text, {0} to {2} are words, {3} to {5} pairs, {6} to {8} flags, {9} a number, {10} an
// offset.
#define STEP(pattern, ...)                                                      \
  Step {                                                                        \
    fmt::format(fmt::runtime(pattern), d, a, b, x, y, z, f, g, h, n, 4 * cell), \
        [=](Thread& t) { __VA_ARGS__; }                                         \
  }

  Step compute() {
    const unsigned d = pick(kWords), a = pick(kWords), b = pick(kWords);
    const unsigned x = pick(kPairs), y = pick(kPairs), z = pick(kPairs);
    const unsigned f = pick(kFlags), g = pick(kFlags), h = pick(kFlags);
    const unsigned n = pick(2) == 0 ? pick(9) : random_();
    const unsigned cell = pick(kCells);
    const auto join = [](uint64_t low, uint64_t high) { return high << 32 | low; };
    const std::array choices{
        STEP("mov.b32 w{0}, w{1};", t.w[d] = t.w[a]),
        STEP("mov.b32 x32, w{0}; mov.b32 w{0}, w{1}; mov.b32 w{1}, x32;",
             std::swap(t.w[d], t.w[a])),
        STEP("mov.b32 w{0}, {9};", t.w[d] = n),
        STEP("add.u32 w{0}, w{1}, {9};", t.w[d] = t.w[a] + n),
        STEP("add.u32 w{0}, w{1}, w{2};", t.w[d] = t.w[a] + t.w[b]),
        STEP("sub.u32 w{0}, w{1}, w{2};", t.w[d] = t.w[a] - t.w[b]),
        STEP("mad.lo.u32 w{0}, w{1}, {9}, w{2};", t.w[d] = t.w[a] * n + t.w[b]),
        STEP("xor.b32 w{0}, w{1}, w{2};", t.w[d] = t.w[a] ^ t.w[b]),
        STEP("not.b32 w{0}, w{1};", t.w[d] = ~t.w[a]),
        STEP("shl.b32 w{0}, w{1}, {8};", t.w[d] = t.w[a] << h),
        STEP("selp.b32 w{0}, w{1}, {9}, f{6};", t.w[d] = t.f[f] ? t.w[a] : n),
        STEP("setp.lt.u32 f{6}, w{1}, w{2};", t.f[f] = t.w[a] < t.w[b]),
        STEP("setp.ge.or.u32 f{6}, w{1}, {9}, !f{7};", t.f[f] = t.w[a] >= n || !t.f[g]),
        STEP("xor.pred f{6}, f{7}, f{8};", t.f[f] = t.f[g] != t.f[h]),
        STEP("and.pred f{6}, f{7}, !f{8};", t.f[f] = t.f[g] && !t.f[h]),
        STEP("not.pred f{6}, f{7};", t.f[f] = !t.f[g]),
        STEP("mov.pred f{6}, f{7};", t.f[f] = t.f[g]),
        STEP("mov.pred f{6}, {3};", t.f[f] = x != 0),
        STEP("mov.b64 v{3}, v{4};", t.v[x] = t.v[y]),
        STEP("add.u64 v{3}, v{4}, v{5};", t.v[x] = t.v[y] + t.v[z]),
        STEP("sub.u64 v{3}, {9}, v{5};", t.v[x] = n - t.v[z]),
        STEP("mul.lo.u64 v{3}, v{4}, v{5};", t.v[x] = t.v[y] * t.v[z]),
        STEP("shr.u64 v{3}, v{4}, {1};", t.v[x] = t.v[y] >> a),
        STEP("mad.wide.u32 v{3}, w{1}, w{2}, v{4};", t.v[x] = uint64_t{t.w[a]} * t.w[b] + t.v[y]),
        STEP("mov.b64 v{3}, {{w{1}, w{2}}};", t.v[x] = join(t.w[a], t.w[b])),
        STEP("mov.b64 {{w{0}, w{1}}}, v{3};", t.w[d] = t.v[x], t.w[a] = t.v[x] >> 32),
        STEP("setp.lt.u64 f{6}, v{3}, v{4};", t.f[f] = t.v[x] < t.v[y]),
        STEP("st.shared.u32 [own+{10}], w{1};", t.cells[1][cell] = t.w[a]),
        STEP("ld.shared.u32 w{0}, [own+{10}];", t.w[d] = t.cells[1][cell]),
        STEP("ld.shared.u32 w{0}, [own+20]; ld.shared.u32 w{1}, [own+16];", t.w[d] = t.cells[1][5],
             t.w[a] = t.cells[1][4]),
        STEP("st.shared.v4.u32 [own+16], {{w{0}, w{1}, w{2}, w{0}}};",
             std::copy_n(std::array{t.w[d], t.w[a], t.w[b], t.w[d]}.begin(), 4, &t.cells[1][4])),
        STEP("ld.shared.v2.u64 {{v{3}, v{4}}}, [own];", t.v[x] = join(t.cells[1][0], t.cells[1][1]),
             t.v[y] = join(t.cells[1][2], t.cells[1][3])),
        STEP("atom.shared.add.u32 w{0}, [own+{10}], w{1};",
             t.w[d] = std::exchange(t.cells[1][cell], t.cells[1][cell] + t.w[a])),
        STEP("selp.b64 x64, g1, g0, f{6}; st.u32 [x64+{10}], w{1};",
             t.cells[t.f[f]][cell] = t.w[a]),
        STEP("selp.b64 x64, g1, g0, f{6}; ld.u32 w{0}, [x64+{10}];",
             t.w[d] = t.cells[t.f[f]][cell])};
    return choices[pick(choices.size())];
  }

  std::mt19937 random_;
  std::vector<Step> steps_;
};

// --gtest_shuffle --gtest_repeat=N tries other programs.
TEST(RandomPrograms, AgreeWithAnInterpreter) {
  const unsigned first =
      GTEST_FLAG_GET(shuffle) ? 1000 * testing::UnitTest::GetInstance()->random_seed() : 0;
  std::mt19937_64 random(first);
  const std::vector<Row> rows = make_rows({0, 1}, 60, random);
  for (unsigned seed = first; seed < first + 150; ++seed) {
    const Generator generator(seed);
    std::vector<uint64_t> expected(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) expected[i] = generator.interpret(rows[i]);
    for (const uint32_t registers : {16, 28, 255}) {
      const Program program{.body = generator.body(), .block = 64, .max_registers = registers};
      ASSERT_EQ(program.run(rows), expected)
          << "seed " << seed << ", " << registers << " registers";
    }
  }
}

TEST(RandomPrograms, SpillOnlyUnderALimit) {
  Program program{Generator(0).body()};
  const uint32_t frame = 4 * kCells;
  EXPECT_EQ(program.translate().local_bytes, frame);
  program.max_registers = 16;
  EXPECT_GT(program.translate().local_bytes, frame);
}

}  // namespace
}  // namespace smx::test
