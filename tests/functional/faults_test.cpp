// What stops a kernel or earns a warning, and the words that say so.
#include "tests/functional/every_model.h"

namespace smx::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Kind = KernelFault::Kind;

// `code` starts on line 11.
std::string with_memory(const std::string& code) {
  return ".block 64\n.shared 64\n.local 8\n.buffer out u32 64\n.param out\n" + code + "\nEXIT";
}

TEST_P(EveryModel, AStrayWriteNamesItsPlace) {
  EXPECT_EQ(fault_of(Kind::IllegalAddress, with_memory("STG [R2+4], R0")),
            "test.s:11: kernel 'kernel', block (0,0,0), thread (63,0,0): out-of-range 4-byte write "
            "of global address 0x120000100, just past the end of the 256-byte allocation 'out' at "
            "0x120000000");
}

TEST_P(EveryModel, EachBadAccessIsAFaultAndTheDeviceRunsAgain) {
  const std::tuple<Kind, const char*, const char*> cases[] = {
      {Kind::IllegalAddress, "STG [R2-4], R0", "4 bytes before the 256-byte allocation"},
      {Kind::IllegalAddress, "ATOM.ADD RZ, [R4+256], R0", "4-byte write"},
      {Kind::IllegalAddress, "LDG R6, [RZ]", "read of global address 0x0,"},
      {Kind::IllegalAddress, "LDG R6, [R4+0x40000]", "bytes past the end"},
      {Kind::IllegalAddress, "MOV R5, -1\nLDG R6, [R4]", "address 0xffffffff2"},
      {Kind::Misaligned, "LDG R6, [R2+2]", "misaligned 4-byte read"},
      {Kind::Misaligned, "STG.64 [R4+4], R0", "misaligned 8-byte write"},
      {Kind::Misaligned, "LDS.128 R8, [8]", "at byte 8 of the block's shared memory"},
      {Kind::IllegalAddress, "STS [64], R0",
       "at byte 64 of the block's shared memory, which has 64"},
      {Kind::IllegalAddress, "LDS R6, [-4]", "at byte -4 of the block's shared memory"},
      {Kind::IllegalAddress, "LDL R6, [8]", "at byte 8 of the thread's local memory, which has 8"},
      {Kind::IllegalAddress, "STL.U8 [8], R0", "1-byte write at byte 8"},
      {Kind::IllegalAddress, "LDC R6, c[0][RZ+0x48]", "of constant bank 0, which has 72 bytes"},
      {Kind::IllegalAddress, "LDC R6, c[2][RZ]", "of constant bank 2, which has 0 bytes"},
      {Kind::IllegalAddress, "MOV R6, 0x7000\nBRX R6", "branched out of the kernel's code"},
      {Kind::Trap, "ISETP.EQ P0, R0, 37\n@P0 TRAP",
       "test.s:12: kernel 'kernel', block (0,0,0), thread (37,0,0): trap"},
  };
  for (const auto& [kind, code, message] : cases) {
    EXPECT_THAT(fault_of(kind, with_memory(code)), HasSubstr(message)) << code;
    run(with_memory(".expect out = range(0, 1)\n@!PT TRAP\nSTG [R2], R0"));
  }
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_P(EveryModel, AStrayReadWarnsOnceAndGoesOn) {
  run(with_memory(R"(.expect out = range(0, 1)
    LDG R6, [R2+4]
    LDG R7, [R2+8]
    IADD R6, R6, R7
    BAR 0
    SHL R8, R0, 9
    LDS R7, [R8]
    STG [R2], R0)"));
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("read of global"), HasSubstr("is undefined")),
                                    HasSubstr("of the block's shared memory")));
}

TEST_P(EveryModel, LanesMayUseDifferentAllocations) {
  run(R"(
    .block 2
    .buffer out u32 1
    .buffer other u32 2
    .param out
    .param other
    .expect other = 0, 1
    ISETP.EQ P0, R0, 1
    @P0 IADD.CC R2, RZ, c[0][other]
    @P0 IADD R2, R2, 4
    STG [R2], R0
    EXIT)");
}

TEST_P(EveryModel, WarpsAtDifferentBarriersAreInDeadlock) {
  EXPECT_EQ(fault_of(Kind::Deadlock, R"(.block 96
    .buffer out u32 1
    .param out
    ISETP.LT P0, R0, 32
    @P0 BAR 1
    @!P0 BAR 2
    EXIT)"),
            "kernel 'kernel' is in deadlock:\n"
            "  test.s:10: block (0,0,0), warp 0 waits at barrier 1\n"
            "  test.s:11: block (0,0,0), warps 1-2 wait at barrier 2");
}

TEST_P(EveryModel, LanesThatWaitForEachOtherAreInDeadlock) {
  EXPECT_THAT(
      fault_of(Kind::Deadlock, with_memory("ISETP.EQ P0, R0, 0\n@P0 BAR 0\n@!P0 WARPSYNC -1")),
      HasSubstr("warp 0 waits at a WARPSYNC"));
}

TEST_P(EveryModel, AnEndlessLoopStopsAtTheLimit) {
  options.max_cycles = 5000;
  EXPECT_THAT(fault_of(Kind::CycleLimit, with_memory("again: BRA again")),
              AllOf(HasSubstr("still running at the limit of 5000"),
                    HasSubstr("\n  test.s:11: block (0,0,0), warps 0-1 run")));
  EXPECT_FALSE(device().statistics().kernels.back().finished);
}

TEST_P(EveryModel, WarpsThatPollForNothingAreInDeadlock) {
  EXPECT_THAT(fault_of(Kind::Deadlock, with_memory(R"(ISETP.LT P1, R0, 32
    @P1 BAR 0
    again: LDG.CG R6, [R4]
    ISETP.EQ P0, R6, 0
    @P0 BRA again)")),
              AllOf(HasSubstr("warp 0 waits at barrier 0"),
                    HasSubstr("warp 1 waits in a loop, for memory to change")));
}

TEST_P(EveryModel, APollThatCountsOrIsAnsweredLateIsNoDeadlock) {
  run(with_memory(R"(.expect out = 20000
    ISETP.LT P1, R0, 32
    MOV R7, 0
    @P1 BRA wait
    count: LDS R6, [0]
    IADD R7, R7, 1
    ISETP.LT P0, R7, 20000
    @P0 BRA count
    STG [R4], R7
    wait: LDG.CG R6, [R4]
    ISETP.EQ P0, R6, 0
    @P0 BRA wait)"));
}

TEST_P(EveryModel, AFaultDropsTheGridsBehindIt) {
  const auto enqueue = [this](std::vector<uint64_t> code) {
    Launch launch;
    KernelImage image;
    image.code = std::move(code);
    launch.kernel = device().load(image, 0);
    device().launch(launch);
  };
  enqueue({encode({.opcode = Opcode::Exit})});
  enqueue({encode({.opcode = Opcode::Nop})});
  enqueue({encode({.opcode = Opcode::Exit})});
  EXPECT_THAT(message_of<KernelFault>(Kind::IllegalAddress, [this] { device().synchronize(); }),
              HasSubstr("without an EXIT"));
  device().synchronize();
  EXPECT_EQ(device().statistics().kernels.size(), 1);
}

}  // namespace
}  // namespace smx::test
