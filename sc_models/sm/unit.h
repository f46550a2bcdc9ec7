// What the SM's units have in common.
//
// Each is a named sc_module without a process of its own: Sm::step() calls them in order, which is
// five times faster than signals between processes. Their RTL twins have the same names.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <systemc>

#include "sc_models/sm/policy.h"

namespace smx::sm {

using sc_core::sc_module;
using sc_core::sc_module_name;

// One of a warp's two paths. Without dual-path execution, only number 0 runs.
struct Path {
  unsigned warp = 0;
  unsigned number = 0;

  Path other() const { return {warp, number ^ 1}; }
  bool operator==(const Path&) const = default;
};
using PathMasks = std::array<WarpMask, 2>;  // Indexed by path number.
template <typename T>
using ForEachPath = std::array<std::array<T, kMaxSchedulerWarps>, 2>;

// Cycles from issue until the operands have been collected and the instruction reaches its unit.
constexpr unsigned kDispatchDelay = 5;

constexpr void assign_bit(uint32_t& mask, unsigned index, bool value) {
  mask = (mask & ~(1U << index)) | (static_cast<uint32_t>(value) << index);
}

}  // namespace smx::sm
