// What the reader accepts, what it says about the rest, and how its cost grows.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "arch/error.h"
#include "tests/toolchain/ptx_runner.h"
#include "toolchain/ptx_module.h"

namespace smx::test {
namespace {

using testing::HasSubstr;

// The statement is on line 6.
std::string error_in(const std::string& statement) {
  return error_of(bare_module("", ".reg .b32 r<4>; .reg .b64 d; .reg .pred p;\n" + statement));
}

TEST(Messages, NameTheInstructionAndItsPlace) {
  for (const auto& [statement, message] :
       std::initializer_list<std::pair<const char*, const char*>>{
           {"frobnicate.u32 r0, r1;", "frobnicate.u32: this instruction is not supported"},
           {"wmma.load.a.sync.aligned.row.m16n16k16.f16 {r0}, [d];",
            "tensor-core instructions are not supported"},
           {"mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 {r0};",
            "tensor-core instructions are not supported"},
           {"add.u32.wide r0, r1, r2;", "add.u32.wide: the modifier .wide is not supported here"},
           {"add.bf16 r0, r1, r2;", "its type is missing or not supported"},
           {"add.u32 r0, r1;", "too few operands"},
           {"add.u32 r0, r1, r2, r3;", "too many operands"},
           {"add.u32 r0, r1, r4;", "'r4' is not declared"},
           {"add.u32 r0, r1, -r2;", "only a literal can follow '-'"},
           {"add.u64 d, d, r1;", "the register 'r1' has the wrong size"},
           {"add.u32 r0, r1, 1 / 0;", "divides by zero"},
           {"fma.f32 r0, r1, r2, r3;", "it needs a rounding modifier"},
           {"mov.u32 r0, %clusterid.x;", "'%clusterid.x' is not declared, or not supported"},
           {"mov.u64 d, 99999999999999999999;", "a number of at most 64 bits"},
           {"ld.global.v4.u32 {r0, r1}, [d];", "needs 4 elements, not 2"},
           {"@r0 ret;", "the register 'r0' has the wrong size"},
           {"bra NOWHERE;", "'NOWHERE' is not a label"},
           {"call nothing;", "'nothing' is not a function"},
           {"bar.sync 16;", "barriers are numbered 0 to 15"},
           {"vadd4.u32.u32.u32 r0, r1.b3219, r2, r3;", "'.b3219' does not select a part"},
           {"tex.2dms.v4.s32.s32 {r0, r1, r2, r3}, [d, {r0, r0, r0, r0}];",
            "multi-sample textures"},
           {"tex.1d.v4.f32.f32 {r0, r1, r2, r3}, [d, {r0}], r1;", "depth textures"},
           {".invented 3;", "the directive '.invented' is not supported"},
           {"add.u32 r0, r1 r2;", "expected ';', but found 'r2'"},
           {"/* ret;", "this comment never ends"},
           {"mov.u32 r0, \xe2\x80\x93 1;", "the byte 0xe2 cannot appear in PTX"}}) {
    EXPECT_THAT(error_in(statement),
                testing::AllOf(testing::StartsWith("test.ptx:6: "), HasSubstr(message)));
  }
}

TEST(Messages, NameWhatIsMissingOrDefinedTwice) {
  EXPECT_THAT(error_of(kHeader + ".extern .func far();\n.entry k { call far; }"),
              HasSubstr("test.ptx:5: call: the external function 'far' is not defined"));
  EXPECT_THAT(error_of(kHeader + ".extern .global .u32 far;\n.entry k { st.global.u32 [far], 1; }"),
              HasSubstr("test.ptx:5: st.global.u32: 'far' is declared, but no source defines it"));
  EXPECT_THAT(error_of(kHeader + ".entry k {}\n.entry k {}"),
              HasSubstr("test.ptx:5: 'k' is defined twice"));
  EXPECT_THAT(error_of(".version 9.0 .target sm_75 .address_size 32"),
              HasSubstr("'.address_size 64'"));
  for (const char* array : {".const .u32 x[1] = {1, 2};", ".const .u32 x[2][0] = {{1, 2}};"}) {
    EXPECT_THAT(error_of(kHeader + array),
                HasSubstr("test.ptx:4: 'x' has too many initial values"));
  }
  const std::string twice = kHeader + ".visible .global .u32 x;";
  EXPECT_THAT(
      [&] {
        PtxModule({{twice, "a.ptx"}, PtxSource{twice, "b.ptx"}});
      },
      testing::ThrowsMessage<Error>(HasSubstr("b.ptx:4: 'x' is defined twice")));
}

TEST(Messages, ComeOnlyFromTheKernelThatIsTranslated) {
  const PtxModule module(kHeader + ".entry good { ret; } .entry bad { ldmatrix.sync; }",
                         "test.ptx");
  EXPECT_EQ(module.translate("good", {}).code.size(), 1U);
  EXPECT_THROW(module.translate("bad", {}), Error);
}

TEST(Messages, StateEachLimit) {
  EXPECT_THAT(error_in(std::string(200, '{') + std::string(200, '}')),
              HasSubstr("more than 128 levels"));
  EXPECT_THAT(error_in("mov.u32 r0, " + std::string(100000, '(')),
              HasSubstr("more than 128 levels"));
  std::string loops;
  for (unsigned i = 0; i < 5000; ++i)
    loops += fmt::format("L{}: ", i) + "ld.volatile.u32 r0, [d]; setp.eq.u32 p, r0, 0;";
  for (unsigned i = 5000; i-- > 0;) loops += fmt::format("@p bra L{};", i);
  EXPECT_THAT(error_in(loops), HasSubstr("test.ptx:4: k: its loops nest over 4096 deep"));
  std::string branches, uses;
  for (unsigned i = 0; i < 5000; ++i) {
    branches += fmt::format("@p bra END; ld.volatile.u32 v{0}, [d]; setp.eq.u32 p, v{0}, 0;", i);
    uses += fmt::format("st.volatile.u32 [d], v{};", i);
  }
  EXPECT_THAT(error_in(".reg .b32 v<5000>;" + branches + "END:" + uses),
              HasSubstr("merge over 16000000 values"));
  EXPECT_THAT(error_in(".local .b8 big[600000];"), HasSubstr("over 524288 bytes of local memory"));
  EXPECT_THAT(error_of(kHeader + ".const .b8 big[65537];"),
              HasSubstr("the 65536 bytes of constant memory"));
  EXPECT_THAT(error_of(kHeader + ".global .b8 big[2][999999999] = {{}, {1}};"),
              HasSubstr("limited to 256 MiB"));
  EXPECT_THAT(error_of(bare_module(".param .b8 big[40000]", "")), HasSubstr("over 32764 bytes"));
}

TEST(Reader, TakesFilesAsPeopleSaveThem) {
  const Program program{"add.u32 d32, a32, 1; // caf\xc3\xa9\n"};
  std::string windows = "\xef\xbb\xbf";
  std::string classic = program.text();
  for (const char c : program.text()) windows += c == '\n' ? "\r\n" : std::string(1, c);
  std::replace(classic.begin(), classic.end(), '\n', '\r');
  const KernelImage kernel = PtxModule(windows, "my file.ptx").translate("k", {});
  EXPECT_EQ(kernel.code, program.translate().code);
  EXPECT_EQ(kernel.lines.back().line, program.translate().lines.back().line);
  EXPECT_THAT(error_of(classic), HasSubstr("test.ptx:1: its lines end in CR alone"));
  EXPECT_THAT(error_of(std::string("\xff\xfe.\0v\0", 6)),
              HasSubstr("test.ptx:1: the text is UTF-16"));
}

TEST(Reader, KeepsLineInformationAndSkipsDebugSections) {
  const auto text = [](const std::string& last) {
    return kHeader + R"(.visible .entry k(.param .u64 .ptr .global .align 4 out) .maxnreg 20 {
      .pragma "nounroll"; .reg .b64 d;
      .loc 1 12 3
      ld.param.u64 d, [out];
      .loc 2 112 3, function_name $L__info_string0+4, inlined_at 1 12 3
      )" + last +
           R"( }
      .file 1 "/home/me/my kernel.cu", 1700000000, 99
      .file 2 "/opt/cuda-13.0/include/device_atomic_functions.hpp"
      .section .debug_str { $L__info_string0: .b8 95,90,0 })";
  };
  const KernelImage kernel =
      PtxModule(text("red.global.add.u32 [d], 1;"), "test.ptx").translate("k", {});
  EXPECT_EQ(kernel.cuda_files.at(kernel.lines[0].cuda_file), "/home/me/my kernel.cu");
  EXPECT_EQ(kernel.lines[0].cuda_line, 12U);
  EXPECT_THAT(error_of(text("invented.op;")),
              HasSubstr("test.ptx:9 (/home/me/my kernel.cu:12): invented.op:"));
}

TEST(Reader, CodeDependsOnNoCompilerVersion) {
  for (const uint32_t registers : {16, 255}) {
    std::string body = ".reg .b32 v<24>;";
    for (unsigned i = 0; i < 24; ++i) body += fmt::format("ld.volatile.global.u32 v{}, [row];", i);
    for (unsigned i = 0; i < 24; ++i) body += fmt::format("st.volatile.global.u32 [row], v{};", i);
    const Program program{.body = body, .max_registers = registers};
    EXPECT_EQ(program.translate().local_bytes != 0, registers == 16);
    for (const char* header :
         {".version 3.1 .target sm_35, debug", ".version 6.0 .target sm_70, texmode_unified",
          ".version 8.8 .target sm_75"}) {
      const std::string text = header + program.text().substr(kHeader.find(".address_size") - 1);
      TranslateOptions options;
      options.max_registers = registers;
      EXPECT_EQ(PtxModule(text, "test.ptx").translate("k", options).code, program.translate().code);
    }
  }
}

TEST(Linking, NamesAndAttributesOfVariables) {
  const std::string text =
      kHeader + ".global .attribute(.managed) .u32 own; .weak .global .u32 one; .entry k {}";
  const PtxModule module({{text, "a.ptx"}, PtxSource{text, "b.ptx"}});
  ASSERT_EQ(module.variables().size(), 3U);
  EXPECT_TRUE(module.variables()[0].managed);
  EXPECT_FALSE(module.variables()[1].managed);
  EXPECT_EQ(module.linked_name(1, "one"), "one");
  EXPECT_EQ(module.linked_name(1, "own"), module.variables()[2].name);
  EXPECT_THAT(module.kernel_names(),
              testing::ElementsAre(module.linked_name(0, "k"), module.linked_name(1, "k")));
  EXPECT_NE(module.linked_name(0, "k"), module.linked_name(1, "k"));
}

// Loops, branches, loads and arithmetic, in one kernel.
size_t instructions_for(unsigned lines) {
  std::string body = fmt::format(".reg .b32 v<{}>; mov.u32 v0, id;\n", lines + 8);
  for (unsigned i = 0; i < lines; i += 8) {
    body += fmt::format(R"(L{0}: ld.global.u32 v{1}, [row+{4}];
        mad.lo.u32 v{2}, v{0}, v{1}, d32;
        setp.lt.u32 p, v{2}, a32;
        @p bra S{0};
        fma.rn.f32 d32, v{2}, v{1}, d32;
        S{0}: add.u32 v{3}, v{2}, d32;
        setp.eq.u32 p, v{3}, b32;
        @p bra L{0};
        )",
                        i, i + 1, i + 2, i + 8, 4 * i);
  }
  return Program{body}.translate().code.size();
}

TEST(LongKernels, Of20000LinesTranslate) { EXPECT_GT(instructions_for(20'000), 10'000); }
TEST(LongKernels, Of80000LinesTranslate) { EXPECT_GT(instructions_for(80'000), 40'000); }

}  // namespace
}  // namespace smx::test
