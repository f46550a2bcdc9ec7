#include "sc_models/device_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "arch/error.h"
#include "arch/lanes.h"
#include "arch/occupancy.h"
#include "sc_models/huge_pages.h"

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
      sm_local_bytes_(uint64_t{kMaxLocalBytes} * kWarpSize * settings.warps),
      host_base_(local_base(settings.sm_count) + (1 << 20)),
      reserved_bytes_(host_base_ + kHostWindowBytes - kCodeBase),
      store_(reserve(reserved_bytes_)),
      heap_(kHeapBase, capacity_),
      host_heap_(host_base_, kHostWindowBytes) {}

DeviceMemory::~DeviceMemory() { munmap(store_, reserved_bytes_); }

uint64_t DeviceMemory::local_base(unsigned sm) const {
  return kHeapBase + capacity_ + sm * sm_local_bytes_;
}

std::optional<uint64_t> DeviceMemory::allocate_in(AddressHeap& heap, uint64_t bytes,
                                                  std::string label) {
  const auto address = bytes <= heap.free_bytes() ? heap.take(footprint(bytes)) : std::nullopt;
  if (address) allocations_.emplace(*address, Allocation{*address, bytes, std::move(label)});
  return address;
}

std::optional<uint64_t> DeviceMemory::allocate(uint64_t bytes, std::string label) {
  return allocate_in(heap_, bytes, std::move(label));
}

std::optional<uint64_t> DeviceMemory::allocate_for_host(uint64_t bytes, std::string label) {
  if (!host_window_is_open_) open_host_window();
  return allocate_in(host_heap_, bytes, std::move(label));
}

// Maps one file twice: into the store, and at the window's own addresses. The second mapping stays
// until the process ends, since a program's destructors may still use it.
void DeviceMemory::open_host_window() {
  const int file = memfd_create("smx host window", MFD_CLOEXEC);
  const auto map_at = [file](void* place, int how) {
    return mmap(place, kHostWindowBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE | how,
                file, 0) == place;
  };
  void* const own_address = reinterpret_cast<void*>(host_base_);  // NOLINT(*-no-int-to-ptr)
  host_window_is_open_ = file >= 0 && ftruncate(file, kHostWindowBytes) == 0 &&
                         map_at(own_address, MAP_FIXED_NOREPLACE) &&
                         map_at(at(host_base_), MAP_FIXED);
  const int reason = errno;
  close(file);
  if (!host_window_is_open_) {
    throw Error(
        "cannot map pinned and managed memory at {:#x}: {}. Under AddressSanitizer, set "
        "ASAN_OPTIONS=protect_shadow_gap=0",
        host_base_, std::strerror(reason));
  }
}

bool DeviceMemory::free(uint64_t address) {
  const auto freed = allocations_.extract(address);
  if (freed.empty()) return false;
  const uint64_t bytes = footprint(freed.mapped().bytes);
  zero(address, bytes);
  (is_host_window(address) ? host_heap_ : heap_).give_back(address, bytes);
  ++frees_;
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
  const int advice = is_host_window(address) ? MADV_REMOVE : MADV_DONTNEED;
  if (last_page > first_page && madvise(at(first_page), last_page - first_page, advice) != 0) {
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

void DeviceMemory::prepare_to_fill(uint64_t address, uint64_t count) const {
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  if (count < 16 * page) return;
  ask_for_huge_pages(at(address), count);
  madvise(at(address - address % page), count, MADV_POPULATE_WRITE);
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
