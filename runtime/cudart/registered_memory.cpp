#include "runtime/cudart/registered_memory.h"

#include <algorithm>
#include <cstring>

#include "runtime/cudart/context.h"

namespace smx::cuda {
namespace {

constexpr size_t kChunkBytes = 4096;

// Writes only the bytes that have changed, since the program may be writing others.
void pass_on_changes(const std::byte* from, std::byte* agreed, std::byte* to, size_t count) {
  if (std::memcmp(from, agreed, count) == 0) return;
  for (size_t i = 0; i < count; ++i) {
    const std::byte value = from[i];
    if (value != agreed[i]) to[i] = agreed[i] = value;
  }
}

}  // namespace

void RegisteredMemory::add(void* start, size_t bytes, unsigned flags) {
  if (start == nullptr || bytes == 0 || memory_.find(address_of(start)) != nullptr)
    throw BadCall(Status::InvalidValue, "the range is empty, or is not the program's own memory");
  const auto next = ranges_.lower_bound(start);
  if (find(start) != nullptr ||
      (next != ranges_.end() && address_of(next->first) - address_of(start) < bytes)) {
    throw BadCall(Status::HostMemoryAlreadyRegistered, "some of the range is already registered");
  }
  ranges_[start] = {static_cast<std::byte*>(start), bytes, flags};
}

void RegisteredMemory::remove(const void* start) {
  const auto range = ranges_.extract(start);
  if (range.empty())
    throw BadCall(Status::HostMemoryNotRegistered, "no registered range starts at {}", start);
  if (const Allocation* twin = memory_.find(range.mapped().twin)) memory_.free(twin->address);
}

void RegisteredMemory::clear() {
  while (!ranges_.empty()) remove(ranges_.begin()->first);
}

const RegisteredMemory::Range* RegisteredMemory::find(const void* pointer) const {
  const auto after = ranges_.upper_bound(pointer);
  if (after == ranges_.begin()) return nullptr;
  const Range& range = std::prev(after)->second;
  return address_of(pointer) - address_of(range.host) < range.bytes ? &range : nullptr;
}

uint64_t RegisteredMemory::device_address(const void* pointer) {
  const Range* found = find(pointer);
  if (found == nullptr)
    throw BadCall(Status::InvalidValue, "{} is neither pinned nor registered", pointer);
  Range& range = ranges_[found->host];
  if (range.twin == 0) {
    const size_t skew = address_of(range.host) % 16;  // Keeps each element's alignment.
    range.twin = allocated(memory_.allocate_for_host(skew + range.bytes, "registered host memory"),
                           range.bytes) +
                 skew;
    range.agreed.resize(range.bytes);
  }
  return range.twin + (address_of(pointer) - address_of(range.host));
}

uint64_t RegisteredMemory::original_address(uint64_t address) const {
  if (!memory_.is_host_window(address)) return address;
  for (const auto& [start, range] : ranges_) {
    if (range.twin != 0 && address - range.twin < range.bytes)
      return address_of(start) + (address - range.twin);
  }
  return address;
}

void RegisteredMemory::exchange_changes() {
  for (auto& [start, range] : ranges_) {
    for (size_t at = 0; at < range.agreed.size(); at += kChunkBytes) {
      const size_t count = std::min(kChunkBytes, range.bytes - at);
      pass_on_changes(memory_.at(range.twin + at), &range.agreed[at], range.host + at, count);
      pass_on_changes(range.host + at, &range.agreed[at], memory_.at(range.twin + at), count);
    }
  }
}

}  // namespace smx::cuda
