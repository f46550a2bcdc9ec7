// Branches, calls, the stack and linking.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/toolchain/ptx_runner.h"

namespace smx::test {
namespace {

using testing::HasSubstr;

// A function of one word, x, that leaves its result in r. It may use t, u and p.
std::string function(const std::string& name, const std::string& body) {
  return fmt::format(".func (.reg .b32 r) {}(.reg .b32 x) {{ .reg .b32 t, u; .reg .pred p; {} }}\n",
                     name, body);
}

uint64_t fibonacci(uint32_t n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

const std::string kFibonacci = function("fib", R"(
    mov.u32 r, x; setp.lt.u32 p, x, 2; @p ret;
    sub.u32 t, x, 1; call (u), fib, (t);
    sub.u32 t, x, 2; call (r), fib, (t);
    add.u32 r, r, u;)");

TEST(Branches, LoopWithTwoEntries) {
  Program{R"(
    and.b32 x32, id, 1; setp.eq.u32 p, x32, 1; @p bra SECOND;
    FIRST: add.u32 d32, d32, 100;
    SECOND: add.u32 d32, d32, 1; sub.u32 a32, a32, 1; setp.gt.s32 p, a32, 0; @p bra FIRST;)"}
      .expect(40, [](uint32_t id) { return 101 * std::max(id, 1U) - 100 * (id % 2); });
}

TEST(Branches, IndexedAndEarlyExit) {
  Program{R"(
    table: .branchtargets A, B, C, A, GONE;
    rem.u32 x32, id, 5; brx.idx x32, table;
    GONE: exit;
    A: add.u32 d32, d32, 1; B: add.u32 d32, d32, 10; C: add.u32 d32, d32, 100;)"}
      .expect(40, [](uint32_t id) {
        return std::array<uint32_t, 5>{111, 110, 100, 111, id}[id % 5];
      });
}

TEST(Calls, PassStructuresAndTakeTheirAddress) {
  Program{.body = R"({ .param .align 8 .b8 in[16]; .param .align 8 .b8 out[16];
    st.param.b64 [in], a64; st.param.b8 [in+9], 7; st.param.b16 [in+10], a16;
    call.uni (out), f, (in);
    ld.param.v2.b64 {x64, y64}, [out]; mad.lo.u64 d64, x64, 1000, y64; })",
          .module = R"(.func (.param .align 8 .b8 r[16]) f(.param .align 8 .b8 s[16]) {
    .reg .b64 w, x, y;
    mov.b64 w, s; ld.local.u8 x, [w+9]; ld.param.u16 y, [s+10]; add.u64 x, x, y;
    ld.param.b64 y, [s]; st.param.v2.b64 [r], {x, y}; ret; })"}
      .expect(40, [](uint32_t id) { return (7 + id) * 1000 + id; });
}

TEST(Calls, RecursionKeepsEachFramesValues) {
  for (const uint32_t registers : {16, 255}) {
    Program{.body = R"(rem.u32 x32, id, 13; setp.gt.u32 q, id, 20; call (y32), fib, (x32);
                       mov.u32 d32, y32; @q call (d32), fib, (5); @!q add.u32 d32, d32, a32;)",
            .module = kFibonacci,
            .max_registers = registers}
        .expect(70, [](uint32_t id) { return id > 20 ? 5 : fibonacci(id % 13) + id; });
  }
}

TEST(Calls, MutualRecursionWithLocalArrays) {
  // Each frame of `down` adds to its caller's variable, through a generic pointer.
  const std::string module = R"(
    .func across(.reg .b32 n, .reg .b64 to);
    .func down(.reg .b32 n, .reg .b64 to) {
      .local .align 16 .b32 own[4]; .reg .b64 g; .reg .b32 t; .reg .pred p;
      cvta.local.u64 g, own; st.v4.b32 [g], {n, n, n, n};
      setp.ne.u32 p, n, 0; @p call across, (n, g);
      ld.local.u32 t, [own]; ld.u32 n, [to]; add.u32 t, t, n; st.u32 [to], t; }
    .func across(.reg .b32 n, .reg .b64 to) { sub.u32 n, n, 1; call down, (n, to); })";
  Program{.body = R"(.local .b32 sum; st.local.u32 [sum], 0; cvta.local.u64 x64, sum;
                     call down, (id, x64); ld.local.u32 d32, [sum];)",
          .module = module}
      .expect(36, [](uint32_t id) { return id * (id + 1) / 2; });
}

TEST(Calls, LanesMeetAgainAfterRecursion) {
  Program{.body = R"(rem.u32 x32, id, 7; call (y32), fib, (x32); setp.gt.u32 p, y32, 1;
                     @p call (y32), fib, (y32); activemask.b32 d32;)",
          .module = kFibonacci}
      .expect(32, [](uint32_t) { return 0xffffffff; });
}

TEST(Calls, StackOverflowIsNamedAndALargerStackCuresIt) {
  Program program{.body = "call (d32), sum, (a32);",
                  .module = function("sum", R"(mov.u32 r, 0; setp.eq.u32 p, x, 0; @p ret;
                        sub.u32 t, x, 1; call (r), sum, (t); add.u32 r, r, x;)")};
  EXPECT_THAT(fault_of(program, {{5}, {1000}}), HasSubstr("thread (1,0,0): stack overflow"));
  program.stack_bytes = 8192;
  EXPECT_THAT(program.run({{5}, {1000}}), testing::ElementsAre(15, 500500));
}

TEST(Calls, ThroughPointersFromTablesAndRegisters) {
  Program program{.body = R"(
      type: .callprototype (.reg .b32 _) _ (.reg .b32 _);
      mov.u64 x64, table; rem.u64 y64, a64, 3; mad.lo.u64 x64, y64, 8, x64; ld.global.u64 x64, [x64];
      setp.eq.u32 p, id, 9; @p mov.u64 x64, negate;
      setp.eq.u32 p, a32, 99; @p mov.u64 x64, 0;
      call (d32), x64, (id), type;)",
                  .module = kFibonacci + function("twice", "add.u32 r, x, x;") +
                            function("negate", "neg.s32 r, x;") +
                            function("square", "mul.lo.u32 r, x, x;") +
                            ".global .u64 table[] = {twice, fib, square};"};
  program.expect(15, [](uint32_t id) -> uint64_t {
    return id == 9 ? -id : std::array<uint64_t, 3>{2 * id, fibonacci(id), id * id}[id % 3];
  });
  EXPECT_THAT(fault_of(program, {{99}}), HasSubstr("call through a pointer that is not"));
}

TEST(Calls, AllocaIsFreedOnReturn) {
  Program program{
      .body = R"(mov.u32 x32, 100;
      AGAIN: call (y32), f, (a32); add.u32 d32, d32, y32;
      sub.u32 x32, x32, 1; setp.ne.u32 p, x32, 0; @p bra AGAIN;)",
      .module = function(
          "f", R"(.reg .b32 v; mad.lo.u32 t, x, 4, 4; alloca.u32 u, t; alloca.u32 v, 16, 16;
          add.u32 t, t, u; st.local.u32 [t-4], x; st.local.v4.u32 [v], {1, 1, 1, 1}; ld.local.u32 r, [t-4];)")};
  program.expect(33, [](uint32_t id) { return 100 * id; });
  EXPECT_THAT(fault_of(program, {{0x3fff'fffe}}), HasSubstr("stack overflow"));
}

TEST(Calls, ATreeTooLargeToInlineStaysSmall) {
  std::string module = function("f0", "add.u32 r, x, 1;");
  for (unsigned i = 1; i <= 40;
       ++i) {  // Inlined, 2^40 calls. Only those of f0 to f10 branch twice.
    module +=
        function(fmt::format("f{}", i),
                 fmt::format("call (r), f{0}, (x); setp.lt.u32 p, x, {1}; @p call (r), f{0}, (r);",
                             i - 1, i <= 10 ? 100000 : 0));
  }
  const Program program{.body = "call (d32), f40, (id);", .module = module};
  EXPECT_LT(program.translate().code.size(), 40000U);  // Inlining adds 20,000 statements.
  program.expect(32, [](uint32_t id) { return id + 1024; });
}

TEST(Calls, AChainDeeperThanInliningGoes) {
  std::string module = function("f0", "mov.u32 r, x;");
  for (unsigned i = 1; i <= 1000; ++i) {
    module +=
        function(fmt::format("f{}", i), fmt::format("call (t), f{}, (x); add.u32 r, t, 1;", i - 1));
  }
  Program{.body = "call (d32), f1000, (id);", .module = module}.expect(
      3, [](uint32_t id) { return id + 1000; });
}

TEST(Linking, SharesVisibleNamesAndKeepsPrivateOnesApart) {
  const Program program{
      .body = R"(call (d32), other, (id); call (x32), helper, (d32); call (d32), either, (x32);
                 ld.const.u32 x32, [scale]; ld.global.u32 y32, [own]; mad.lo.u32 d32, d32, x32, y32;)",
      .module =
          ".extern .func (.reg .b32 r) other(.reg .b32 x); .extern .const .u32 scale;"
          ".const .u32 first = 9; .global .u32 own = 1;" +
          function("helper", "add.u32 r, x, 10;") + ".weak " + function("either", "mov.u32 r, 0;"),
      .linked = {".visible .const .u32 scale = 2; .global .u32 own = 100;" +
                 function("helper", "ld.global.u32 t, [own]; add.u32 r, x, t;") + ".visible " +
                 function("other", "call (r), helper, (x);") + ".visible " +
                 function("either", "mul.lo.u32 r, x, 3;")}};
  program.expect(4, [](uint32_t id) { return (id + 110) * 3 * 2 + 1; });
}

}  // namespace
}  // namespace smx::test
