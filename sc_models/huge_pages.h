// Memory for the SMs' state, in the host's 2 MiB pages if it has them. The SMs take turns, and with
// small pages each turn would start with misses in the host's TLB.
//
// SystemC elaborates once a process, so nothing is given back.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <new>

namespace smx {

std::pmr::memory_resource* huge_pages();

// For those that lie wholly within these bytes.
void ask_for_huge_pages(void* first, size_t bytes);

struct InHugePages {
  static void* operator new(size_t bytes, std::align_val_t alignment) {
    return huge_pages()->allocate(bytes, static_cast<size_t>(alignment));
  }
  static void operator delete(void* /*object*/, std::align_val_t /*alignment*/) {}
};

}  // namespace smx
