// The stall table as C++ types.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace smx {

enum class Stall : uint8_t {
#define SMX_STALL(name, ...) name,
#include "arch/stalls.def"
};

struct StallInfo {
  std::string_view name;
  std::string_view key;
  std::string_view meaning;
};

inline constexpr auto kStalls = std::array{
#define SMX_STALL(name, key, meaning) StallInfo{#name, key, meaning},
#include "arch/stalls.def"
};

constexpr const StallInfo& info(Stall stall) { return kStalls[static_cast<size_t>(stall)]; }

}  // namespace smx
