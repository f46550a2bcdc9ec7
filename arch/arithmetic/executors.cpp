// Compiles the warp loop for every arithmetic row of the instruction table, and picks among them.
#include <cfenv>
#include <utility>

#include "arch/arithmetic/host_vectors.h"
#include "arch/arithmetic/warp_loop.h"

namespace smx {
namespace {

// `flatten` compiles everything that a version calls for that version's vector unit. `noinline`
// keeps its arithmetic between the two mode changes in with_rounding().
#define SMX_VERSION(name, ...)                                                                   \
  template <Opcode kOpcode>                                                                      \
  [[gnu::flatten, gnu::noinline, __VA_ARGS__]] void name(const Instruction& in, WarpState& warp, \
                                                         LaneMask active, uint64_t scalar) {     \
    arithmetic::run_warp<kOpcode>(in, warp, active, scalar);                                     \
  }

SMX_VERSION(run_portable)
#ifdef __x86_64__
SMX_VERSION(run_avx2, gnu::target("avx2,fma"))
SMX_VERSION(run_avx512, gnu::target("avx2,fma,avx512f,avx512vl,avx512bw,avx512dq,avx512cd"))
#endif

template <Executor kRun>
void with_rounding(const Instruction& in, WarpState& warp, LaneMask active, uint64_t scalar) {
  static constexpr std::array kHostModes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(kHostModes[in.modifiers.value(Modifier::Round)]);
  kRun(in, warp, active, scalar);
  std::fesetround(FE_TONEAREST);
}

template <Opcode kOpcode, Executor kRun>
Executor rounded_as(Modifiers modifiers) {
  if constexpr (info(kOpcode).has(Modifier::Round) && !arithmetic::rounds_by_itself(kOpcode)) {
    if (modifiers.get<Round>() != Round::RN) return with_rounding<kRun>;
  }
  return kRun;
}

template <Opcode kOpcode>
Executor pick([[maybe_unused]] Modifiers modifiers, [[maybe_unused]] HostVectors vectors) {
  constexpr Unit kUnit = info(info(kOpcode).instruction_class).unit;
  if constexpr (kUnit == Unit::Memory || kUnit == Unit::Control) {
    return nullptr;
  } else {
#ifdef __x86_64__
    if (vectors == HostVectors::Avx512) return rounded_as<kOpcode, run_avx512<kOpcode>>(modifiers);
    if (vectors == HostVectors::Avx2) return rounded_as<kOpcode, run_avx2<kOpcode>>(modifiers);
#endif
    return rounded_as<kOpcode, run_portable<kOpcode>>(modifiers);
  }
}

constexpr std::array kPickers{
#define SMX_INSTRUCTION(name, ...) &pick<Opcode::name>,
#define SMX_ACCESS(name, ...) &pick<Opcode::name>,
#include "arch/instructions.def"
};

}  // namespace

HostVectors widest_host_vectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512cd");
    return avx512 ? HostVectors::Avx512 : HostVectors::Avx2;
  }
#endif
  return HostVectors::Portable;
}

Executor executor_for(const Instruction& instruction, HostVectors vectors) {
  return kPickers[static_cast<size_t>(instruction.opcode)](instruction.modifiers, vectors);
}

Executor executor_for(const Instruction& instruction) {
  return executor_for(instruction, widest_host_vectors());
}

DefaultFloatMode::DefaultFloatMode() {
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
}

DefaultFloatMode::~DefaultFloatMode() { std::fesetenv(&saved_); }

}  // namespace smx
