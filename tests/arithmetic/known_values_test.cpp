// Results worked out by hand, on every executor and in the RTL: faults that other simulators have
// had, and the cases where a GPU differs from the host.
#include <gtest/gtest.h>

#include <bit>
#include <cfenv>
#include <cmath>

#include "tests/arithmetic/rtl_lane.h"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace smx::test {
namespace {

using enum Opcode;

Modifiers with(Modifier flag) { return Modifiers().set(flag); }
template <typename Choice>
Modifiers with(Choice choice) {
  return Modifiers().choose(choice);
}

constexpr uint32_t f32(float x) { return std::bit_cast<uint32_t>(x); }
constexpr uint64_t f64(double x) { return std::bit_cast<uint64_t>(x); }

void run_everywhere(Trial& trial) {
  EXPECT_EQ(disagreement(trial, rtl_lane), "");
  trial.run();
}

uint64_t result(Opcode opcode, Modifiers modifiers, uint64_t a, uint64_t b = 0, uint64_t c = 0) {
  Trial trial(opcode, modifiers);
  trial.set_operands(0, a, b, c);
  run_everywhere(trial);
  return trial.outputs(0).d;
}

TEST(AluUnit, SelectHonoursANegatedPredicate) {
  Trial trial(Sel);
  trial.instruction.p = {1, true};
  trial.predicates[1] = 0b01;
  trial.set_operands(0, 10, 20);
  trial.set_operands(1, 10, 20);
  run_everywhere(trial);
  EXPECT_EQ(trial.outputs(0).d, 20);
  EXPECT_EQ(trial.outputs(1).d, 10);
}

TEST(AluUnit, AFieldPastBit31IsItsSign) {
  EXPECT_EQ(result(Bfe, with(Modifier::Unsigned), 0x80000001, 8 << 8 | 32), 0);
  EXPECT_EQ(result(Bfe, {}, 0x80000001, 8 << 8 | 32), 0xffffffff);
  EXPECT_EQ(result(Bfe, {}, 0x80000001, 0 << 8 | 32), 0);
}

TEST(AluUnit, ShiftCountsClamp) {
  EXPECT_EQ(result(Shl, {}, 1, 32), 0);
  EXPECT_EQ(result(Shr, {}, 0x80000000, 0x100), 0xffffffff);
  EXPECT_EQ(result(Shr64, with(Modifier::Unsigned), UINT64_MAX, 64), 0);
}

TEST(AluUnit, TheCarryJoinsTwoWords) {
  Trial trial(Iadd, with(Modifier::CarryOut));
  trial.set_operands(0, 0xffffffff, 1);
  run_everywhere(trial);
  EXPECT_EQ(trial.outputs(0).d, 0);
  EXPECT_EQ(trial.predicates[kCarry], 1);
  trial.instruction.modifiers = with(Modifier::CarryIn);
  trial.set_operands(0, 2, 3);
  run_everywhere(trial);
  EXPECT_EQ(trial.outputs(0).d, 6);
}

TEST(AluUnit, MultiplyHighAddsAfterTakingTheHalf) {
  EXPECT_EQ(result(Imad, with(Modifier::High).set(Modifier::Unsigned), 0x10000, 0x10000, 1), 2);
}

TEST(AluUnit, AddsRoundAsDirected) {
  EXPECT_EQ(result(Fadd, with(Round::RM), f32(1), f32(0x1p-30F)), f32(1));
  EXPECT_EQ(result(Fadd, with(Round::RP), f32(1), f32(0x1p-30F)), f32(1) + 1);
  EXPECT_EQ(result(Fadd, with(Round::RM), f32(1), f32(-1)), f32(-0.0F));
}

TEST(AluUnit, MultiplyAddRoundsOnce) {
  EXPECT_EQ(result(Ffma, {}, f32(1 + 0x1p-23F), f32(1 - 0x1p-23F), f32(-1)), f32(-0x1p-46F));
}

TEST(AluUnit, ThereIsOneNan) {
  EXPECT_EQ(result(Fadd, {}, 0xff800001, f32(1)), 0x7fffffff);
  EXPECT_EQ(result(Fmul, {}, 0x7f800000, 0), 0x7fffffff);
  EXPECT_EQ(result(Fmul, with(Modifier::Saturate), 0x7f800000, 0), 0);
  EXPECT_EQ(result(Fmin, {}, 0xff800001, f32(3)), f32(3));
}

TEST(AluUnit, DefaultFloatModeOverridesAndRestoresTheProgramsMode) {
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);  // As -ffast-math does.
#endif
  {
    const DefaultFloatMode mode;
    EXPECT_EQ(result(Fadd, {}, 1, 2), 3);  // Subnormals.
    EXPECT_EQ(result(Fadd, {}, f32(1), f32(0x1p-30F)), f32(1));
  }
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetenv(FE_DFL_ENV);
}

TEST(Fp64Unit, NanPayloadsPassInTheOrderBCA) {
  constexpr uint64_t kNan = 0x7ff0000000000000;
  constexpr uint64_t kQuietNan = 0x7ff8000000000000;
  EXPECT_EQ(result(Dfma, {}, kNan + 1, kNan + 2, kNan + 3), kQuietNan + 2);
  EXPECT_EQ(result(Dfma, {}, kNan + 1, 0, kNan + 3), kQuietNan + 3);
  EXPECT_EQ(result(Dadd, with(Modifier::NegateA), kNan + 1, 0), kQuietNan + 1);
  EXPECT_EQ(result(Dmul, {}, f64(INFINITY), 0), 0xfff8000000000000);
}

TEST(SfuUnit, IntegersRoundToFloatsAsDirected) {
  EXPECT_EQ(result(F32FromI32, with(Round::RZ), 0x7fffffff), f32(0x1p31F) - 1);
  EXPECT_EQ(result(F32FromI32, with(Round::RN), 0x7fffffff), f32(0x1p31F));
}

TEST(SfuUnit, FloatsClampToIntegers) {
  EXPECT_EQ(result(I32FromF32, {}, f32(0x1p31F)), 0x7fffffff);
  EXPECT_EQ(result(I32FromF32, with(Modifier::Unsigned), f32(-1)), 0);
  EXPECT_EQ(result(I32FromF32, {}, f32(NAN)), 0);
  EXPECT_EQ(result(I32FromF64, {}, f64(NAN)), 0x80000000);
  EXPECT_EQ(result(I64FromF32, {}, f32(NAN)), 0x8000000000000000);
}

// Each lane holds 100 plus its number, in the register that the shuffle also writes.
Trial shuffled(Shuffle mode, uint32_t operand, LaneMask active) {
  Trial trial(Shfl, with(mode));
  trial.instruction.d = trial.instruction.a;
  trial.active = active;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    trial.set_operands(lane, 100 + lane, operand, 31);
  run_everywhere(trial);
  return trial;
}

TEST(ShuffleUnit, BroadcastsLaneZero) {
  const Trial trial = shuffled(Shuffle::IDX, 0, kAllLanes);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) EXPECT_EQ(trial.outputs(lane).d, 100);
}

TEST(ShuffleUnit, ReadsZeroFromAnInactiveLane) {
  const Trial trial = shuffled(Shuffle::DOWN, 4, 0xff);
  for (unsigned lane = 0; lane < 8; ++lane)
    EXPECT_EQ(trial.outputs(lane).d, lane < 4 ? 104 + lane : 0);
}

TEST(ShuffleUnit, DownBy16LeavesTheUpperHalfOutOfRange) {
  const Trial trial = shuffled(Shuffle::DOWN, 16, kAllLanes);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    EXPECT_EQ(trial.outputs(lane).d, 116 + lane % 16);
  EXPECT_EQ(trial.predicates[0], 0x0000ffff);
}

TEST(Atomics, EachOperationGivesItsResult) {
  struct Case {
    Atomic operation;
    unsigned bytes;
    uint64_t old_value, operand, expected;
  };
  using enum Atomic;
  for (const Case& c : std::initializer_list<Case>{
           {ADD, 4, 0xffffffff, 2, 1},
           {ADD, 8, 0xffffffff, 2, 0x100000001},
           {MIN, 4, 0xffffffff, 2, 0xffffffff},
           {MIN, 8, 0xffffffff, 2, 2},
           {MAX, 4, 0xffffffff, 2, 2},
           {MAX, 8, UINT64_MAX, 2, 2},
           {UMIN, 4, 0xffffffff, 2, 2},
           {UMAX, 8, UINT64_MAX, 2, UINT64_MAX},
           {INC, 4, 4, 5, 5},
           {INC, 4, 5, 5, 0},
           {DEC, 4, 5, 5, 4},
           {DEC, 4, 0, 5, 5},
           {DEC, 4, 7, 5, 5},
           {AND, 4, 6, 3, 2},
           {OR, 4, 6, 3, 7},
           {XOR, 4, 6, 3, 5},
           {EXCH, 4, 6, 3, 3},
           {FADD, 4, f32(1.5F), f32(2), f32(3.5F)},
           {FADD, 4, f32(-0x1.8p-126F), f32(0x1p-126F), f32(-0.0F)},  // FP32 flushes.
           {FADD, 8, 1, 2, 3},                                        // FP64 does not.
       }) {
    EXPECT_EQ(atomic_result(c.operation, c.bytes, c.old_value, c.operand), c.expected)
        << "operation " << static_cast<int>(c.operation) << " on " << c.old_value;
  }
}

}  // namespace
}  // namespace smx::test
