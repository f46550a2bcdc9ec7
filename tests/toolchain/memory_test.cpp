// State spaces, generic addresses, initial values, atomics and spills.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "tests/toolchain/ptx_runner.h"

namespace smx::test {
namespace {

// Leaves in x64 the generic address of 16 bytes of the thread's own, in a space that depends on id.
const std::string kAnySpace = R"(
    .local .align 16 .b8 mine[16]; .shared .align 16 .b8 ours[512];
    cvta.local.u64 x64, mine; cvta.shared.u64 y64, ours; mad.wide.u32 y64, %tid.x, 16, y64;
    rem.u32 x32, id, 3; setp.eq.u32 p, x32, 1; @p mov.u64 x64, y64;
    setp.eq.u32 p, x32, 2; @p add.u64 x64, row, 16;)";

TEST(Memory, EachWidthAndSignThroughGenericAddresses) {
  const auto check_load = [](const std::string& load, uint64_t expected) {
    Program{kAnySpace + "st.v2.u64 [x64], {0x8877665544332211, 0xffeeddccbbaa9988};" + load}.expect(
        32, [&](uint32_t) { return expected; });
  };
  check_load("ld.u8 d64, [x64+7];", 0x88);
  check_load("ld.s8 d64, [x64+7];", ~0x77ULL);
  check_load("ld.s8 d16, [x64+8];", 0xff88);
  check_load("ld.s16 d32, [x64+6];", 0xffff8877);
  check_load("ld.s32 d64, [x64+12];", 0xffffffffffeeddcc);
  check_load("ld.v4.u8 {_, _, d32, _}, [x64+4];", 0x77);
  check_load("ld.v4.s16 {_, _, _, d32}, [x64];", 0xffff8877);
  check_load("st.v2.u8 [x64+2], {1, 2}; ld.volatile.u32 d32, [x64];", 0x02012211);
  check_load(".reg .b128 w; ld.relaxed.sys.b128 w, [x64]; mov.b128 {_, d64}, w;",
             0xffeeddccbbaa9988);
  check_load(
      ".reg .v4 .u32 v, w; ld.v4.u32 v, [x64]; mov.v4.u32 w, {v.w, v.x, v.y, v.z};"
      "st.v4.u32 [x64], w; prefetch.L2 [x64]; ld.u64 d64, [x64];",
      0x44332211ffeeddcc);
}

TEST(Memory, SpaceTests) {
  const std::array spaces{"local", "shared", "global"};
  for (uint32_t i = 0; i < spaces.size(); ++i) {
    Program{fmt::format("{} isspacep.{} dp, x64;", kAnySpace, spaces[i])}.expect(
        32, [&](uint32_t id) { return id % 3 == i; });
  }
  Program{
      "cvta.param.u64 x64, count; isspacep.param p, x64; isspacep.param q, row;"
      "@p ld.u32 d32, [x64]; @q mov.u32 d32, 0;"}
      .expect(5, [](uint32_t) { return 5; });
}

TEST(Memory, APointerMayLieBeforeItsWindow) {
  Program{R"(.shared .u32 s[4]; st.shared.u32 s[0], 7; mov.u64 x64, s; sub.u64 x64, x64, 4;
      cvta.shared.u64 x64, x64; st.global.u64 [row], x64; ld.global.u64 x64, [row]; ld.u32 d32, [x64+4];)"}
      .expect(1, [](uint32_t) { return 7; });
}

TEST(Memory, KnownSpacesNeedNoTestAtRunTime) {
  const KernelImage kernel = Program{R"(.shared .b32 s[32]; cvta.shared.u64 x64, s;
      mad.wide.u32 x64, id, 4, x64; st.u32 [x64], id; ld.u32 d32, [row+8];)"}
                                 .translate();
  EXPECT_EQ(count(kernel, "STS"), 1);
  EXPECT_EQ(count(kernel, "STL") + count(kernel, "LDS") + count(kernel, "LDL"), 0);
}

TEST(Memory, InitialValuesWithAddressesMasksAndExpressions) {
  const std::string module = R"(
      .const .u32 pad = 1; .const .s16 table[2][3] = {{1, -2}, {(1 << 4) | 3, 7 / 2 * 2, ~0 > 1 ? 9 : 8}};
      .global .f32 halves[] = {.5, 1.0 / 4.0};
      .global .u64 links[] = {generic(table) + 6, table + 2, halves};
      .global .align 8 .u8 packed[8] = {0xff(generic(halves) + 4), 0xff00(generic(halves) + 4),
          0xff0000(generic(halves) + 4), 0xff000000(generic(halves) + 4), 0xff00000000(generic(halves) + 4)};)";
  const auto check_value = [&](const std::string& body, uint64_t expected) {
    Program{.body = body, .module = module}.expect(1, [&](uint32_t) { return expected; });
  };
  check_value("ld.global.u64 x64, [links]; ld.u16 d32, [x64];", 19);
  check_value("ld.global.u64 x64, [links+8]; ld.const.u16 d32, [x64];", 0xfffe);
  check_value("ld.const.v2.u16 {x32, y32}, [table + 2 * 4]; mad.lo.u32 d32, x32, 10, y32;", 69);
  check_value("mov.u32 x32, 1; ld.const.u16 d32, table[x32 + 2];", 19);
  check_value("ld.global.u64 x64, [links+16]; ld.global.u32 d32, [x64];", 0x3f000000);
  check_value("ld.global.u64 x64, [packed]; ld.u32 d32, [x64];", 0x3e800000);
}

TEST(Memory, DynamicSharedFollowsStatic) {
  Program{.body = R"(.shared .b8 fixed[3]; st.shared.u8 [fixed+2], 5;
              mov.u32 x32, extra; mad.lo.u32 x32, id, 8, x32; st.shared.u64 [x32], a64; bar.sync 0;
              ld.shared.u64 d64, [extra+248]; ld.shared.u8 x64, [fixed+2]; add.u64 d64, d64, x64;
              cvt.u64.u32 x64, %total_smem_size; add.u64 d64, d64, x64;)",
          .module = ".extern .shared .align 8 .b8 extra[];",
          .dynamic_shared_bytes = 256}
      .expect(32, [](uint32_t) { return 31 + 5 + 264; });
}

// 64 threads apply `atomic` to a cell at x64 that starts as `start`. Each space must leave `end`.
void check_atomic(const std::string& atomic, uint64_t start, uint64_t end) {
  for (const char* space : {"global", "shared"}) {
    for (const bool generic : {false, true}) {
      Program{.body = fmt::format(
                  "st.{0}.u64 [cell], {1}; bar.sync 0; {2}.u64 x64, cell; {3};"
                  "bar.sync 0; ld.volatile.{0}.u64 d64, [cell];",
                  space, start, generic ? fmt::format("cvta.{}", space) : "mov",
                  fmt::format(fmt::runtime(atomic), generic ? "" : fmt::format(".{}", space))),
              .module = fmt::format(".{} .u64 cell;", space),
              .block = 64}
          .expect(64, [&](uint32_t) { return end; });
    }
  }
}

TEST(Atomics, EachOperationInEachSpace) {
  check_atomic("red{}.add.u32 [x64], id", 0xffffffff, 2015);
  check_atomic("red.release.gpu{}.add.u64 [x64], a64", 0xffffffff, 0xffffffffULL + 2016);
  check_atomic("neg.s32 x32, id; red{}.min.s32 [x64], x32", 5, -63U);
  check_atomic("neg.s64 y64, a64; red{}.max.u64 [x64], y64", 5, ~0ULL);
  check_atomic("neg.s64 y64, a64; red{}.max.s64 [x64], y64", 5, 5);
  check_atomic("atom{}.inc.u32 _, [x64], 9", 0, 4);
  check_atomic("atom.acq_rel.cta{}.dec.u32 _, [x64], 9", 0, 6);
  check_atomic("shl.b64 y64, 1, id; red{}.xor.b64 [x64], y64", 6, ~6ULL);
  check_atomic("red{}.or.b32 [x64+4], id", 0, 63ULL << 32);
  check_atomic("or.b32 x32, id, 256; red{}.and.b32 [x64], x32", 0xfff, 256);
  check_atomic("atom{}.cas.b64 _, [x64], 7, 0x100000000", 7, 1ULL << 32);
  check_atomic("red{}.add.f32 [x64], 0.5", 0, 0x42000000);
  check_atomic("red{}.add.f64 [x64], 0.5", 0, 0x4040000000000000);
  check_atomic("mov.b16 a16, 0x3800; red{}.add.noftz.f16 [x64+2], a16", 0x1234, 0x50001234);
  check_atomic("mov.b32 x32, 0x38003c00; red{}.add.noftz.f16x2 [x64+4], x32", 1,
               0x5000540000000001);
  check_atomic("atom{}.cas.b16 _, [x64+6], 7, 9", 0x0007000700070007, 0x0009000700070007);
}

TEST(Atomics, ReturnEachOldValueOnce) {
  for (const char* atomic :
       {"atom.global.add.u32 d32, [far], 1;", "atom.shared.add.u32 d32, [near], 1;",
        "add.u32 x32, id, 1; atom.shared.exch.b32 d32, [near], x32; bar.sync 0;"
        "setp.eq.u32 p, d32, 96; @p ld.shared.u32 d32, [near];",
        "mov.b16 a16, 0x3c00; atom.global.add.noftz.f16 a16, [far+2], a16; cvt.rzi.u32.f16 d32, "
        "a16;"}) {
    std::vector<uint64_t> seen =
        Program{.body = fmt::format("st.shared.u32 [near], 0; bar.sync 0; {}", atomic),
                .module = ".global .u32 far; .shared .u32 near;",
                .block = 96}
            .run(std::vector<Row>(96));
    std::sort(seen.begin(), seen.end());
    std::vector<uint64_t> expected(96);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(seen, expected) << atomic;
  }
}

TEST(Ordering, FencesBeyondTheBlockBecomeInstructions) {
  const auto fences = [](const std::string& body) {
    return count(Program{body}.translate(), "MEMBAR");
  };
  EXPECT_EQ(fences("membar.gl; membar.sys; fence.sc.gpu; fence.acq_rel.sys; fence.proxy.alias;"),
            5);
  EXPECT_EQ(fences("ld.acquire.gpu.u32 d32, [row]; st.release.sys.u32 [row], 1;"), 2);
  EXPECT_EQ(fences("membar.cta; fence.sc.cta; ld.relaxed.gpu.u32 d32, [row];"), 0);
  EXPECT_EQ(count(Program{"ld.mmio.relaxed.sys.u32 d32, [row];"}.translate(), "LDG.CG"), 1);
}

// 400 values that are alive at once, since the loop needs them all again.
Program crowded(const std::string& directives, uint32_t max_registers) {
  std::string body = ".reg .b32 v<400>; mov.u32 x32, 2;";
  for (unsigned i = 0; i < 400; ++i) body += fmt::format("mad.lo.u32 v{0}, id, {0}, 1;", i);
  body += "AGAIN:";
  for (unsigned i = 0; i < 400; ++i)
    body += fmt::format("add.u32 v{0}, v{0}, d32; xor.b32 d32, d32, v{0};", i);
  body += "sub.u32 x32, x32, 1; setp.ne.u32 p, x32, 0; @p bra AGAIN;";
  return {.body = body, .directives = directives, .max_registers = max_registers};
}

TEST(Spills, KeepResultsUnderEachKindOfLimit) {
  struct Limit {
    const char* directives;
    uint32_t option, registers;
  };
  for (const Limit& limit : {Limit{"", 255, 255},
                             {"", 40, 40},
                             {".maxnreg 50", 255, 50},
                             {".maxntid 1024", 255, 64},
                             {".maxntid 16, 16, 1 .minnctapersm 8", 255, 32}}) {
    const Program program = crowded(limit.directives, limit.option);
    EXPECT_THAT(program.translate().registers,
                testing::AllOf(testing::Le(limit.registers), testing::Gt(limit.registers - 8)));
    program.expect(33, [](uint32_t id) {
      std::array<uint32_t, 400> v{};
      uint32_t digest = 0;
      for (uint32_t i = 0; i < v.size(); ++i) v[i] = id * i + 1;
      for (uint32_t i = 0; i < 2 * v.size(); ++i) digest ^= v[i % v.size()] += digest;
      return digest;
    });
  }
}

}  // namespace
}  // namespace smx::test
