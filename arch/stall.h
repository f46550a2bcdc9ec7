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

// Time alone may end these, so an SM that shows one is not at rest.
constexpr bool takes_time(Stall stall) {
  constexpr unsigned kTimed =
      1U << static_cast<unsigned>(Stall::Replay) | 1U << static_cast<unsigned>(Stall::Policy);
  return (kTimed >> static_cast<unsigned>(stall) & 1) != 0;
}

}  // namespace smx
