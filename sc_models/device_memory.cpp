#include "sc_models/device_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "arch/error.h"
#include "arch/lanes.h"
#include "arch/occupancy.h"

namespace smx {
namespace {

constexpr uint64_t footprint(uint64_t bytes) {
  return round_up(bytes, DeviceMemory::kAlignment) + DeviceMemory::kAlignment;
}

std::byte* reserve(uint64_t bytes) {
  void* store = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (store == MAP_FAILED) {
    throw Error(
        "cannot reserve {} MiB of address space for the GPU's memory: {}. Raise `ulimit -v`, or "
        "lower dram.size_mb and sm.count",
        bytes >> 20, std::strerror(errno));
  }
  return static_cast<std::byte*>(store);
}

}  // namespace

DeviceMemory::DeviceMemory(const Settings& settings)
    : capacity_(uint64_t{settings.dram_mb} << 20),
      free_bytes_(capacity_),
      sm_local_bytes_(uint64_t{kMaxLocalBytes} * kWarpSize * settings.warps),
      reserved_bytes_(local_base(settings.sm_count) - kCodeBase),
      store_(reserve(reserved_bytes_)) {
  add_hole(kHeapBase, capacity_);
}

DeviceMemory::~DeviceMemory() { munmap(store_, reserved_bytes_); }

uint64_t DeviceMemory::local_base(unsigned sm) const {
  return kHeapBase + capacity_ + sm * sm_local_bytes_;
}

void DeviceMemory::add_hole(uint64_t address, uint64_t bytes) {
  if (bytes == 0) return;
  holes_.emplace(address, bytes);
  holes_by_size_.emplace(bytes, address);
}

uint64_t DeviceMemory::take_hole(uint64_t address) {
  const uint64_t bytes = holes_.extract(address).mapped();
  holes_by_size_.erase({bytes, address});
  return bytes;
}

std::optional<uint64_t> DeviceMemory::allocate(uint64_t bytes, std::string label) {
  if (bytes > capacity_) return std::nullopt;
  const uint64_t needed = footprint(bytes);
  const auto best_fit = holes_by_size_.lower_bound({needed, 0});
  if (best_fit == holes_by_size_.end()) return std::nullopt;
  const uint64_t address = best_fit->second;
  add_hole(address + needed, take_hole(address) - needed);
  free_bytes_ -= needed;
  allocations_.emplace(address, Allocation{address, bytes, std::move(label)});
  return address;
}

bool DeviceMemory::free(uint64_t address) {
  const auto freed = allocations_.extract(address);
  if (freed.empty()) return false;
  uint64_t bytes = footprint(freed.mapped().bytes);
  zero(address, bytes);
  free_bytes_ += bytes;
  if (holes_.contains(address + bytes)) bytes += take_hole(address + bytes);
  if (auto before = holes_.lower_bound(address); before != holes_.begin()) {
    --before;
    if (before->first + before->second == address) {
      address = before->first;
      bytes += take_hole(address);
    }
  }
  add_hole(address, bytes);
  return true;
}

// Whole pages go back to the host.
void DeviceMemory::zero(uint64_t address, uint64_t bytes) {
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const uint64_t end = address + bytes;
  const uint64_t first_page = std::min(round_up(address, page), end);
  const uint64_t last_page = std::max(end / page * page, first_page);
  std::memset(at(address), 0, first_page - address);
  std::memset(at(last_page), 0, end - last_page);
  if (last_page > first_page &&
      madvise(at(first_page), last_page - first_page, MADV_DONTNEED) != 0) {
    std::memset(at(first_page), 0, last_page - first_page);
  }
}

const Allocation* DeviceMemory::find(uint64_t address) const {
  const Allocation* candidate = nearest(address);
  return candidate != nullptr && candidate->holds(address, 1) ? candidate : nullptr;
}

const Allocation* DeviceMemory::nearest(uint64_t address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return after == allocations_.end() ? nullptr : &after->second;
  const Allocation& before = std::prev(after)->second;
  const uint64_t end = before.address + before.bytes;
  const bool after_is_closer =
      after != allocations_.end() && address >= end && after->first - address < address - end;
  return after_is_closer ? &after->second : &before;
}

std::string DeviceMemory::describe(uint64_t address) const {
  const Allocation* near = nearest(address);
  if (near == nullptr) return "while nothing is allocated";
  const std::string which =
      fmt::format("the {}-byte allocation {}at {:#x}", near->bytes,
                  near->label.empty() ? "" : "'" + near->label + "' ", near->address);
  if (address < near->address) {
    return fmt::format("{} bytes before {}", near->address - address, which);
  }
  const uint64_t offset = address - near->address;
  if (offset < near->bytes) return fmt::format("{} bytes into {}", offset, which);
  if (offset == near->bytes) return "just past the end of " + which;
  return fmt::format("{} bytes past the end of {}", offset - near->bytes, which);
}

std::span<std::byte> DeviceMemory::bytes(uint64_t address, uint64_t count) {
  if (count == 0) return {};
  const Allocation* allocation = find(address);
  if (allocation == nullptr || !allocation->holds(address, count)) {
    throw Error("no allocation holds the {} bytes at {:#x}, which is {}", count, address,
                describe(address));
  }
  return {at(address), count};
}

void DeviceMemory::read(uint64_t address, std::span<std::byte> out) {
  std::copy_n(bytes(address, out.size()).begin(), out.size(), out.begin());
}

void DeviceMemory::write(uint64_t address, std::span<const std::byte> data) {
  std::copy(data.begin(), data.end(), bytes(address, data.size()).begin());
}

uint32_t DeviceMemory::add_code(std::span<const uint64_t> code) {
  const uint32_t pc = next_pc_;
  if (code.size() > kPcMask - pc) {
    throw Error("the kernels have more than the {} instructions that the GPU can hold", kPcMask);
  }
  const auto words = std::as_bytes(code);
  std::copy(words.begin(), words.end(), at(kCodeBase + uint64_t{pc} * sizeof(uint64_t)));
  next_pc_ = std::min<uint64_t>(round_up(pc + code.size(), kAlignment / sizeof(uint64_t)), kPcMask);
  return pc;
}

uint64_t DeviceMemory::add_literals(std::span<const std::byte> literals) {
  const uint64_t address = next_literal_;
  if (address + literals.size() > kHeapBase) {
    throw Error("the kernels have more than the {} bytes of literals that the GPU can hold",
                kHeapBase - kLiteralBase);
  }
  std::copy(literals.begin(), literals.end(), at(address));
  next_literal_ += round_up(literals.size(), kAlignment);
  return address;
}

}  // namespace smx
