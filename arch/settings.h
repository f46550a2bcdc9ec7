// A GPU's settings, one member for each row of settings.def.
#pragma once

#include <cstdint>
#include <string>

namespace smx {

enum class SchedulerPolicy : uint8_t { Gto, Lrr };

struct Settings {
  std::string name = "k40";
#define SMX_NUMBER(member, key, initial, minimum, maximum, meaning) uint32_t member = initial;
#define SMX_SWITCH(member, key, initial, meaning) bool member = initial;
#define SMX_OPTION(member, key, type, initial, meaning) type member = type::initial;
#include "arch/settings.def"
};

}  // namespace smx
