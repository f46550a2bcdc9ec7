#include "sc_models/lane_transfer.h"

#include <cstring>

#include "arch/vectorized.h"

namespace smx {
namespace {

// Whether many neighbouring lanes touch neighbouring words, so that one copy serves them all.
template <typename Offsets>
bool is_run(const Offsets& offsets, LaneMask lanes) {
  const unsigned first = lowest_bit(lanes);
  const LaneMask shifted = lanes >> first;
  if (shifted < 0xff || (shifted & (shifted + 1)) != 0) return false;
  using Word = decltype(offsets[0] + 0U);
  const Word start = offsets[first] - 4 * first;
  const unsigned last = std::bit_width(lanes) - 1;
  if (offsets[last] != start + 4 * last) return false;
  Word differences = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    differences |= (offsets[lane] ^ (start + 4 * lane)) & ones_for<Word>(lanes, lane);
  }
  return differences == 0;
}

template <typename Action>
void for_lanes(LaneMask lanes, const Action& action) {
  if (lanes == kAllLanes) {
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < kWarpSize; ++lane) action(lane);
  } else {
    for (const unsigned lane : SetBits(lanes)) action(lane);
  }
}

template <typename Value, typename Offsets>
void gather_as(const uint8_t* base, const Offsets& offsets, LaneMask lanes, Lanes& out) {
  for_lanes(lanes, [&](unsigned lane) {
    Value value;
    std::memcpy(&value, base + offsets[lane], sizeof value);
    out[lane] = static_cast<int32_t>(value);  // NOLINT(bugprone-signed-char-misuse): S8 extends.
  });
}

template <typename Value, typename Offsets>
void scatter_as(uint8_t* base, const Offsets& offsets, LaneMask lanes, const Lanes& values) {
  for_lanes(lanes, [&](unsigned lane) {
    const auto value = static_cast<Value>(values[lane]);
    std::memcpy(base + offsets[lane], &value, sizeof value);
  });
}

void copy_run(void* to, const void* from, LaneMask lanes) {
  if (lanes == kAllLanes) {
    std::memcpy(to, from, sizeof(Lanes));
  } else {
    std::memcpy(to, from, sizeof(uint32_t) * std::popcount(lanes));
  }
}

template <typename Offsets>
void gather_any(Element element, const void* memory, const Offsets& offsets, LaneMask lanes,
                Lanes* out) {
  const auto* base = static_cast<const uint8_t*>(memory);
  if (lanes == 0) return;
  if (element.bytes == 4 && is_run(offsets, lanes)) {
    copy_run(&(*out)[lowest_bit(lanes)], base + offsets[lowest_bit(lanes)], lanes);
  } else if (element.bytes >= 4) {
    for (size_t word = 0; word < element.bytes / 4U; ++word)
      gather_as<uint32_t>(base + 4 * word, offsets, lanes, out[word]);
  } else if (element.extends_sign) {
    element.bytes == 1 ? gather_as<int8_t>(base, offsets, lanes, *out)
                       : gather_as<int16_t>(base, offsets, lanes, *out);
  } else {
    element.bytes == 1 ? gather_as<uint8_t>(base, offsets, lanes, *out)
                       : gather_as<uint16_t>(base, offsets, lanes, *out);
  }
}

template <typename Offsets>
void scatter_any(Element element, void* memory, const Offsets& offsets, LaneMask lanes,
                 const StoredWords& words) {
  auto* base = static_cast<uint8_t*>(memory);
  if (lanes == 0) return;
  if (element.bytes == 4 && is_run(offsets, lanes)) {
    copy_run(base + offsets[lowest_bit(lanes)], &(*words[0])[lowest_bit(lanes)], lanes);
  } else if (element.bytes >= 4) {
    for (size_t word = 0; word < element.bytes / 4U; ++word)
      scatter_as<uint32_t>(base + 4 * word, offsets, lanes, *words[word]);
  } else {
    element.bytes == 1 ? scatter_as<uint8_t>(base, offsets, lanes, *words[0])
                       : scatter_as<uint16_t>(base, offsets, lanes, *words[0]);
  }
}

}  // namespace

Element element_of(const Instruction& access) {
  const auto bytes = static_cast<uint8_t>(access_bytes(access));
  const auto size = access.modifiers.get<Subword>();
  return {bytes, bytes < 4 && (size == Subword::S8 || size == Subword::S16)};
}

#define SMX_TRANSFERS(Offsets)                                                                     \
  SMX_VECTORIZED void gather(Element element, const void* base, const Offsets& offsets,            \
                             LaneMask lanes, Lanes* registers) {                                   \
    gather_any(element, base, offsets, lanes, registers);                                          \
  }                                                                                                \
  SMX_VECTORIZED void scatter(Element element, void* base, const Offsets& offsets, LaneMask lanes, \
                              const StoredWords& words) {                                          \
    scatter_any(element, base, offsets, lanes, words);                                             \
  }

SMX_TRANSFERS(LineOffsets)
SMX_TRANSFERS(Lanes)
SMX_TRANSFERS(LaneAddresses)

}  // namespace smx
