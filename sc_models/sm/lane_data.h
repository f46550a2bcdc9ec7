// Moves data between a memory instruction's lanes and the bytes that they address.
#pragma once

#include <cstdint>
#include <cstring>

#include "sc_models/sm/memory_queue.h"

namespace smx::sm {

template <typename Element, typename Locate>
void load_elements(Lanes& out, LaneMask lanes, unsigned skip, Locate locate) {
  const auto load = [&](unsigned lane) {
    Element element;
    std::memcpy(&element, locate(lane) + skip, sizeof element);
    out[lane] = static_cast<uint32_t>(int64_t{element});
  };
  if (lanes == kAllLanes) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) load(lane);
  } else {
    for (const unsigned lane : SetBits(lanes)) load(lane);
  }
}

// Writes the destination registers of `lanes`. locate(lane) points to that lane's bytes.
template <typename Locate>
void load_lanes(const Issued& issued, LaneMask lanes, Locate locate) {
  const Decoded& decoded = *issued.decoded;
  for (unsigned word = 0; word < decoded.d_width; ++word) {
    Lanes& out = issued.state->registers[decoded.instruction.d + word];
    switch (decoded.bytes < 4 ? decoded.instruction.modifiers.get<Subword>() : Subword::B32) {
      case Subword::U8:
        load_elements<uint8_t>(out, lanes, 0, locate);
        break;
      case Subword::S8:
        load_elements<int8_t>(out, lanes, 0, locate);
        break;
      case Subword::U16:
        load_elements<uint16_t>(out, lanes, 0, locate);
        break;
      case Subword::S16:
        load_elements<int16_t>(out, lanes, 0, locate);
        break;
      default:
        load_elements<uint32_t>(out, lanes, 4 * word, locate);
    }
  }
}

// Where lanes store to the same bytes, the highest wins.
template <typename Locate>
void store_lanes(const MemoryInstruction& store, LaneMask lanes, Locate locate) {
  const unsigned bytes = store.issued.decoded->bytes;
  if (bytes < 4) {
    for (const unsigned lane : SetBits(lanes))
      std::memcpy(locate(lane), &store.data[0][lane], bytes);
    return;
  }
  for (unsigned word = 0; word < bytes / 4; ++word) {
    for (const unsigned lane : SetBits(lanes)) {
      std::memcpy(locate(lane) + 4 * word, &store.data[word][lane], 4);
    }
  }
}

}  // namespace smx::sm
