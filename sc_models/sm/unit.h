// What the SM's units have in common.
//
// Each is a named sc_module without a process of its own: Sm::step() calls them in order, which is
// five times faster than signals between processes. Their RTL twins have the same names.
#pragma once

#include <bit>
#include <cstdint>
#include <systemc>

namespace smx::sm {

using sc_core::sc_module;
using sc_core::sc_module_name;

// A set of one scheduler's warps. Slot w of the SM is warp w / schedulers of scheduler
// w % schedulers.
using WarpMask = uint32_t;
constexpr unsigned kMaxSchedulerWarps = 32;

// Cycles from issue until the operands have been collected and the instruction reaches its unit.
constexpr unsigned kDispatchDelay = 5;

constexpr void assign_bit(uint32_t& mask, unsigned index, bool value) {
  mask = (mask & ~(1U << index)) | (static_cast<uint32_t>(value) << index);
}

// The first of `candidates` after `last`, going round in a circle.
constexpr unsigned next_in_circle(WarpMask candidates, unsigned last) {
  const WarpMask later = candidates & (~1U << last);
  return std::countr_zero(later != 0 ? later : candidates);
}

}  // namespace smx::sm
