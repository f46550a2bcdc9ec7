#include "runtime/profiler/dependences.h"

#include <array>

#include "sc_models/probe_counts.h"

namespace smx::profiler {
namespace {

// Predicates are numbered after the registers.
constexpr unsigned kFirstPredicate = 256;

std::vector<unsigned> results_of(const Instruction& in) {
  std::vector<unsigned> places;
  if (in.d != kZeroRegister) {
    for (unsigned i = 0; i < info(in.opcode).d_width(); ++i) places.push_back(in.d + i);
  }
  if (in.pd != kTruePredicate) places.push_back(kFirstPredicate + in.pd);
  return places;
}

std::vector<unsigned> needs_of(const Instruction& in) {
  std::vector<unsigned> places = results_of(in);
  for (const uint8_t reg : source_registers(in)) places.push_back(reg);
  for (const Predicate& predicate : {in.guard, in.p, in.q})
    places.push_back(kFirstPredicate + predicate.index);
  return places;
}

}  // namespace

// The second sweep finds what a loop carries from its end to its start.
std::vector<Dependence> find_dependences(const KernelProfile& profile) {
  struct Writer {
    uint64_t step = 0;  // 0 is none.
    uint32_t index = 0;
  };
  std::vector<Dependence> dependences(profile.instructions.size());
  std::array<Writer, kFirstPredicate + kPredicates> writers{};
  uint64_t step = 0;
  for (const bool is_first_sweep : {true, false}) {
    std::optional<uint32_t> fence;
    for (uint32_t index = 0; index < dependences.size(); ++index) {
      if (profile.instructions[index].slots() +
              profile.instructions[index].counters.warp_instructions ==
          0)
        continue;
      const Instruction& in = profile.code(index);
      Dependence& dependence = dependences[index];
      Writer load;
      ++step;
      for (const unsigned place : needs_of(in)) {
        const Writer& writer = writers[place];
        if (writer.step == 0) continue;
        if (info(profile.code(writer.index).opcode).space == Space::None) {
          dependence.is_serial |= is_first_sweep && step - writer.step <= 2;
        } else if (writer.step > load.step) {
          load = writer;
        }
      }
      if (!dependence.load) dependence.load = load.step != 0 ? load.index : fence;
      fence = info(in.opcode).action == Action::Fence ? std::optional(index) : std::nullopt;
      for (const unsigned place : results_of(in)) writers[place] = {step, index};
    }
  }
  return dependences;
}

}  // namespace smx::profiler
