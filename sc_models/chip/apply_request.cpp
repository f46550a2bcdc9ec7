#include "sc_models/chip/apply_request.h"

#include <cstring>

#include "arch/error.h"
#include "arch/execute.h"

namespace smx {
namespace {

constexpr unsigned kHalfLine = kLineBytes / 2;  // The bytes that one word of a byte mask covers.

// Copies each run of marked bytes.
void write_half(const uint8_t* data, uint64_t mask, std::byte* memory) {
  if (mask == ~uint64_t{0}) {
    std::memcpy(memory, data, kHalfLine);
    return;
  }
  while (mask != 0) {
    const unsigned first = lowest_bit(mask);
    std::memcpy(memory + first, data + first, std::countr_one(mask >> first));
    mask &= mask + (uint64_t{1} << first);
  }
}

template <typename Element>
void update_half(const MemoryRequest& request, const uint8_t* data, uint64_t mask,
                 std::byte* memory) {
  constexpr uint64_t kFirstBytes = ~uint64_t{0} / ((1U << sizeof(Element)) - 1);
  for (const unsigned offset : SetBits(mask & kFirstBytes)) {
    Element old;
    Element value;
    std::memcpy(&old, memory + offset, sizeof old);
    std::memcpy(&value, data + offset, sizeof value);
    if (request.kind == RequestKind::Atomic) {
      value = atomic_result(request.atomic, sizeof old, old, value);
    } else if (old != static_cast<Element>(request.compare)) {
      continue;
    }
    std::memcpy(memory + offset, &value, sizeof value);
  }
}

}  // namespace

void apply_request(const MemoryRequest& request, DeviceMemory& memory, Line* reply) {
  if (!memory.is_backed(request.address)) {
    // Only a fetch that ran ahead can read here, since the access checker has seen all else.
    if (request.kind != RequestKind::Read) {
      throw Error("an SM wrote to {:#x}, which no instruction asked for", request.address);
    }
    if (reply != nullptr) reply->fill(0);
    return;
  }
  std::byte* line = memory.at(request.address);
  if (reply != nullptr) std::memcpy(reply->data(), line, kLineBytes);
  if (request.kind == RequestKind::Read) return;
  for (unsigned half = 0; half < 2; ++half) {
    const uint8_t* data = request.data.data() + half * kHalfLine;
    std::byte* target = line + half * kHalfLine;
    if (request.kind == RequestKind::Write) {
      write_half(data, request.byte_mask[half], target);
    } else if (request.element_bytes == 4) {
      update_half<uint32_t>(request, data, request.byte_mask[half], target);
    } else {
      update_half<uint64_t>(request, data, request.byte_mask[half], target);
    }
  }
}

}  // namespace smx
