// The syntax of docs/assembly.md, and the message for each kind of mistake.
#include "toolchain/assembly/assembler.h"

#include <gmock/gmock.h>

#include <cstring>
#include <string>
#include <utility>

#include "arch/error.h"
#include "toolchain/assembly/disassembler.h"

namespace smx {
namespace {

using testing::ElementsAre;

Program with_exit(const std::string& text) { return assemble(text + "\nEXIT", "t.s"); }

template <typename T>
std::vector<T> as(const std::vector<std::byte>& data) {
  std::vector<T> values(data.size() / sizeof(T));
  std::memcpy(values.data(), data.data(), data.size());
  return values;
}

std::string error_of(const std::string& text) {
  try {
    assemble(text, "t.s");
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Assembler, FillsTheFields) {
  Instruction want{.opcode = Opcode::Ffma,
                   .guard = {0, true},
                   .d = 1,
                   .a = 2,
                   .c = 3,
                   .form = Form::ConstantB,
                   .immediate = 0x40};
  want.modifiers.choose(Round::RZ).set(Modifier::NegateA);
  EXPECT_EQ(decode(with_exit("@!P0 FFMA.RZ R1, -R2, c[0][0x40], R3;").kernel.code[0]), want);
}

TEST(Assembler, AcceptsOtherSpellings) {
  const std::pair<const char*, const char*> cases[] = {
      {"LDG.CG.64 R0, [ R2 + 16 ]  // comment", "LDG.64.CG R0, [R2+0x10]"},
      {"LDS R0, [RZ-4]", "LDS R0, [-0x4]"},
      {"ISETP.U.LT.AND P0, R1, 5", "ISETP.LT.U P0, R1, 5, PT"},
      {"BAR 1;", "BAR 1, RZ"},
      {"FADD.RN R0, -|R1|, 2", "FADD R0, -|R1|, 2.0"},
      {"FMUL R0, R1, -5e-1", "FMUL R0, R1, -0.5"},
      {"FMUL R0, R1, 0x3f800000", "FMUL R0, R1, 1.0"},
      {"IADD R0, R1, 0xffffffff", "IADD R0, R1, -1"},
      {"IADD R0, R1, -(7)", "IADD R0, R1, -(7)"},
      {"MOV32I R0, 1.5", "MOV32I R0, 0x3fc00000"},
      {"F2F.F64.F32 R0, R2", "F2F.F64.F32 R0, R2"},
      {"here: there: BRA here", "BRA L0"},
  };
  for (const auto& [text, canonical] : cases)
    EXPECT_EQ(disassemble(decode(with_exit(text).kernel.code[0]), 0), canonical);
}

TEST(Assembler, PutsLargeNumbersInTheLiteralBankOnce) {
  const KernelImage kernel = with_exit(R"(
    IADD R0, R0, 524288
    DMUL R0, R0, 0.1
    IMAD R0, R0, R0, 524288
    IADD R0, R0, 524287
    .literals u16 = 9)")
                                 .kernel;
  EXPECT_EQ(disassemble(decode(kernel.code[0]), 0), "IADD R0, R0, c[1][0x4]");
  EXPECT_EQ(disassemble(decode(kernel.code[1]), 1), "DMUL R0, R0, c[1][0x8]");
  EXPECT_EQ(disassemble(decode(kernel.code[2]), 2), "IMAD R0, R0, R0, c[1][0x4]");
  EXPECT_EQ(disassemble(decode(kernel.code[3]), 3), "IADD R0, R0, 0x7ffff");
  EXPECT_THAT(as<uint32_t>(kernel.literals), ElementsAre(9, 524288, 0x9999999a, 0x3fb99999));
}

TEST(Assembler, ReadsTheLaunchAndData) {
  const Program program = with_exit(
      "\xEF\xBB\xBF.grid 2, 3\r\n.block 4, 5, 6\r\n"
      ".buffer a s16 7 = -1, fill(3, 2), range(10, -2, 3)\r\n"
      ".buffer b f32 3 = range(0.5, 0.25)\r\n"
      ".buffer c u8 3 = range(1, -1)\r\n"
      ".param n u8 = 7\r\n.param b\r\n.expect a[5] = fill(9)\r\n"
      "LDC.64 R8, c[0][b]\r");
  EXPECT_EQ(program.grid, (Dim3{2, 3, 1}));
  EXPECT_EQ(program.block, (Dim3{4, 5, 6}));
  EXPECT_THAT(as<int16_t>(program.buffers[0].data), ElementsAre(-1, 3, 3, 10, 8, 6, 0));
  EXPECT_THAT(as<float>(program.buffers[1].data), ElementsAre(0.5, 0.75, 1));
  EXPECT_THAT(as<uint8_t>(program.buffers[2].data), ElementsAre(1, 0, 255));
  EXPECT_EQ(program.arguments[0].bits, 7);
  EXPECT_EQ(program.arguments[1].buffer, 1);
  EXPECT_EQ(program.expectations[0].first, 5);
  EXPECT_THAT(as<int16_t>(program.expectations[0].data), ElementsAre(9, 9));
  EXPECT_EQ(decode(program.kernel.code[0]).immediate, kParameterOffset + 8);
  EXPECT_EQ(program.kernel.registers, 10);
  EXPECT_EQ(program.kernel.lines[0].line, 9);
}

TEST(Assembler, GivesEachPassOfARepeatItsOwnLabels) {
  const KernelImage kernel = with_exit(R"(
    .repeat 2
      again: NOP
      .repeat 2
        @P0 BRA again
      .end
      @P1 BRA done
    .end
    done:)")
                                 .kernel;
  std::vector<int> distances;
  for (const uint64_t word : kernel.code) distances.push_back(decode(word).immediate);
  EXPECT_THAT(distances, ElementsAre(0, -1, -2, 5, 0, -1, -2, 1, 0));
}

TEST(Assembler, NamesTheCauseAndTheLine) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "t.s:1: the file has no instructions"},
      {"NOP\nFROB R0", "t.s:2: unknown instruction 'FROB'"},
      {"FADD.HI R0, R1, R2", "FADD has no modifier 'HI'; it takes .RN .RZ"},
      {"FADD.RZ.RM R0, R1, R2", "two Round modifiers"},
      {"FADD R0", "expected ',' and another operand of FADD"},
      {"MOV R0, R1, R2", "expected the end of the line, not ', R2'"},
      {"MOV R255, R1", "expected a register (R0 to R254, or RZ), not 'R255, R1'"},
      {"@P7 EXIT", "expected a predicate"},
      {"DADD R1, R2, R4", "R1 cannot start a group of 2"},
      {"IMAD R0, -R1, R2, R3", "IMAD takes no '-' on its source A"},
      {"IADD R0, -R1, -R2", "only one of its sources"},
      {"IMAD R0, R1, 2, 3", "only one source may be a number or a constant"},
      {"MOV R0, 0x100000000", "does not fit"},
      {"FADD R0, R0, 1e50", "'1e50' does not fit the type f32"},
      {"MOV R0, 12abc", "'12abc' is not a number"},
      {"MOV R0, c[3][0]", "no constant bank 3"},
      {"MOV R0, c[0][2]", "not a multiple of 4"},
      {"MOV R0, c[0][R1]", "only LDC"},
      {"MOV R0, c[0][n]", "there is no parameter 'n'"},
      {"LDG R0, [R2+0x80000]", "does not fit a signed 20-bit"},
      {"BRA away", "there is no label 'away'"},
      {"BRA end\nend:", "no instruction follows the label 'end'"},
      {"a: NOP\na: EXIT", "t.s:2: the label 'a' is defined twice"},
      {"NOP\n@P0 EXIT", "t.s:2: the code must end in an unconditional EXIT or BRA"},
      {".registers 4\nMOV R4, RZ", "t.s:2: R4 is beyond .registers 4"},
      {".version 2", "up to version 1, not 2"},
      {".text", "unknown directive '.text'"},
      {".grid 1\n.grid 2", "t.s:2: .grid is given twice"},
      {".block 0", "a size must be from 1"},
      {".buffer a u8 2 = 1, 2, 3", "too many values: there is room for 2"},
      {".buffer a u8 2 = 256", "'256' does not fit the type u8"},
      {".buffer a u32 2 = -1", "'-1' does not fit the type u32"},
      {".buffer a int 2", "'int' is not a type"},
      {".buffer a f64 4000000000", "more than 256 MiB"},
      {".buffer a u8 2\n.expect a[2] = 0", "the index must be from 0 to 1"},
      {".expect a = 1", "there is no buffer 'a'"},
      {".constants u32 = fill(0, 16385)", "there is room for 16384"},
      {"NOP\n.repeat 2\nEXIT", "t.s:2: .repeat has no .end"},
      {"// comment\rNOP\nEXIT", "t.s:1: a line must end in LF or CRLF"},
      {".end", ".end has no .repeat"},
      {".repeat 2\n.grid 2\n.end", "cannot be inside .repeat"},
      {".repeat 1000\n.repeat 1000\nNOP\n.end\n.end", "more than 524288 instructions"},
      {std::string("EXIT\0", 5), "not '\\x00'"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_of(text), testing::HasSubstr(message)) << text;
}

}  // namespace
}  // namespace smx
