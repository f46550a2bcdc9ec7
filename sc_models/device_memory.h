// The GPU's memory: its address map, its allocator, and the one copy of its contents.
//
// Addresses depend only on the order of allocations. All of them lie in one reservation of host
// address space, whose pages cost nothing until they are touched, and read as zero at first.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "arch/kernel.h"
#include "arch/settings.h"
#include "sc_models/address_heap.h"

namespace smx {

// The segments, in rising order. Local memory follows the heap, and then the host window.
constexpr uint64_t kLaunchBankBase = kCodeBase + (uint64_t{8} << kPcBits);
constexpr uint64_t kLaunchBanksBytes = uint64_t{128} << 20;  // Of the grids that have started.
constexpr uint64_t kLiteralBase = kLaunchBankBase + kLaunchBanksBytes;
constexpr uint64_t kHeapBase = 0x1'2000'0000;

struct Allocation {
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::string label;  // A variable's name, for messages; may be empty.

  bool holds(uint64_t start, uint64_t length) const {
    return start - address < bytes && length <= bytes - (start - address);
  }
};

class DeviceMemory {
 public:
  // Allocations start at multiples of this, with at least this gap, so that an overrun is seen.
  static constexpr uint64_t kAlignment = 256;

  static constexpr uint64_t kHostWindowBytes = uint64_t{16} << 30;

  explicit DeviceMemory(const Settings& settings);
  ~DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  // Zeroed global memory, or nothing if the GPU has no room.
  std::optional<uint64_t> allocate(uint64_t bytes, std::string label = {});
  // The same in the host window, which this process can reach at the very same addresses. Throws
  // Error if the process has something else there.
  std::optional<uint64_t> allocate_for_host(uint64_t bytes, std::string label = {});
  // False if no allocation starts there.
  bool free(uint64_t address);

  uint64_t capacity() const { return capacity_; }
  uint64_t free_bytes() const { return heap_.free_bytes(); }
  uint64_t frees() const { return frees_; }  // How many there have been.

  bool is_host_window(uint64_t address) const { return address - host_base_ < kHostWindowBytes; }
  bool host_window_is_open() const { return host_window_is_open_; }
  // Volatile loads and atomics in the host window, by which a kernel may wait for the host.
  void count_host_poll() const { host_polls_.fetch_add(1, std::memory_order_relaxed); }
  uint64_t host_polls() const { return host_polls_; }

  // The allocation that holds the address, or the one closest to it; null if there is none.
  const Allocation* find(uint64_t address) const;
  const Allocation* nearest(uint64_t address) const;
  // Such as "4 bytes past the end of the 400-byte allocation at 0x120000000".
  std::string describe(uint64_t address) const;

  // A range's bytes, for the host. Throws Error unless it is empty or one allocation holds it.
  std::span<std::byte> bytes(uint64_t address, uint64_t count);
  void read(uint64_t address, std::span<std::byte> out);
  void write(uint64_t address, std::span<const std::byte> data);

  // Has the host make a range's pages all at once, which is faster than a fault for each.
  void prepare_to_fill(uint64_t address, uint64_t count) const;

  // For the models, which check accesses themselves.
  bool is_backed(uint64_t address) const { return address - kCodeBase < reserved_bytes_; }
  // Has the host's cache fetch a 128-byte line that will soon be needed.
  void prefetch(uint64_t address) const {
    if (!is_backed(address)) return;
    __builtin_prefetch(at(address), 0, 2);
    __builtin_prefetch(at(address + 64), 0, 2);
  }
  std::byte* at(uint64_t address) const { return store_ + (address - kCodeBase); }
  uint64_t local_base(unsigned sm) const;

  // Copy into their segments, and return the first instruction's PC or the bank's address. They
  // throw Error if the segment is full.
  uint32_t add_code(std::span<const uint64_t> code);
  uint64_t add_literals(std::span<const std::byte> literals);
  uint32_t code_end() const { return next_pc_; }

 private:
  std::optional<uint64_t> allocate_in(AddressHeap& heap, uint64_t bytes, std::string label);
  void open_host_window();
  void zero(uint64_t address, uint64_t bytes);

  uint64_t capacity_;
  uint64_t sm_local_bytes_;
  uint64_t host_base_;
  uint64_t reserved_bytes_;
  std::byte* store_;
  AddressHeap heap_;
  AddressHeap host_heap_;
  bool host_window_is_open_ = false;
  uint32_t next_pc_ = 0;
  uint64_t next_literal_ = kLiteralBase;
  std::map<uint64_t, Allocation> allocations_;
  uint64_t frees_ = 0;
  mutable std::atomic<uint64_t> host_polls_ = 0;
};

}  // namespace smx
