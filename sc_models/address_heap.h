// Gives out ranges of addresses, best fit first, and merges those that come back.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace smx {

class AddressHeap {
 public:
  AddressHeap(uint64_t base, uint64_t bytes) { give_back(base, bytes); }

  uint64_t free_bytes() const { return free_bytes_; }

  std::optional<uint64_t> take(uint64_t bytes) {
    const auto best_fit = holes_by_size_.lower_bound({bytes, 0});
    if (best_fit == holes_by_size_.end()) return std::nullopt;
    const uint64_t address = best_fit->second;
    add_hole(address + bytes, take_hole(address) - bytes);
    free_bytes_ -= bytes;
    return address;
  }

  void give_back(uint64_t address, uint64_t bytes) {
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
  }

 private:
  void add_hole(uint64_t address, uint64_t bytes) {
    if (bytes == 0) return;
    holes_.emplace(address, bytes);
    holes_by_size_.emplace(bytes, address);
  }

  uint64_t take_hole(uint64_t address) {
    const uint64_t bytes = holes_.extract(address).mapped();
    holes_by_size_.erase({bytes, address});
    return bytes;
  }

  uint64_t free_bytes_ = 0;
  std::map<uint64_t, uint64_t> holes_;                     // Address to size.
  std::set<std::pair<uint64_t, uint64_t>> holes_by_size_;  // Size and address.
};

}  // namespace smx
