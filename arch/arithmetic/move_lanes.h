// Lane functions for moves, predicates, votes and shuffles.
#pragma once

#include "arch/arithmetic/lane.h"

namespace smx::arithmetic {

inline uint32_t compute(const In<Opcode::Nop>& /*in*/) { return 0; }
inline uint32_t compute(const In<Opcode::Mov>& in) { return in.b; }
inline uint32_t compute(const In<Opcode::Mov32i>& in) { return in.b; }
inline uint32_t compute(const In<Opcode::Lepc>& in) { return in.b; }
inline uint32_t compute(const In<Opcode::Sel>& in) { return choose(in.p, in.a, in.b); }

inline uint32_t compute(const In<Opcode::S2r>& in) {
  const auto is = [&](SpecialRegister name) {
    return ones_if(in.c == static_cast<uint32_t>(name));
  };
  uint32_t value = choose(is(SpecialRegister::Lane), in.lane, in.b);
  value = choose(is(SpecialRegister::ThreadX), in.a % 1024, value);
  value = choose(is(SpecialRegister::ThreadY), (in.a >> 10) % 1024, value);
  return choose(is(SpecialRegister::ThreadZ), in.a >> 20, value);
}

inline Truth compute(const In<Opcode::Psetp>& in) {
  return {apply(in.modifiers.get<Logic>(), in.q, in.p)};
}

inline Flagged compute(const In<Opcode::Vote>& in) {
  const auto vote = in.modifiers.get<Vote>();
  const uint32_t all = ones_if(in.ballot == in.active);
  const uint32_t any = ones_if(in.ballot != 0);
  const uint32_t all_or_uniform = all | (~any & ones_if(vote != Vote::ALL));
  return {in.ballot, choose(ones_if(vote == Vote::ANY), any, all_or_uniform)};
}

inline Flagged compute(const In<Opcode::Shfl>& in) {
  const auto is = [&](Shuffle mode) { return ones_if(in.modifiers.get<Shuffle>() == mode); };
  const uint32_t operand = in.b % kWarpSize;
  const uint32_t segment = (in.c >> 8) % kWarpSize;
  const auto limit = static_cast<int32_t>(choose(segment, in.lane, in.c % kWarpSize));
  const auto source = static_cast<int32_t>((is(Shuffle::IDX) & choose(segment, in.lane, operand)) |
                                           (is(Shuffle::UP) & (in.lane - operand)) |
                                           (is(Shuffle::DOWN) & (in.lane + operand)) |
                                           (is(Shuffle::BFLY) & (in.lane ^ operand)));
  const uint32_t in_range =
      choose(is(Shuffle::UP), ones_if(source >= limit), ones_if(source <= limit));
  const auto from = choose<uint32_t>(in_range, source, in.lane);
  return {in.every_a[static_cast<int32_t>(from)] & (0U - (in.active >> from & 1)), in_range};
}

}  // namespace smx::arithmetic
