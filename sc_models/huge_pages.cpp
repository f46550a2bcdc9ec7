#include "sc_models/huge_pages.h"

#include <sys/mman.h>

#include <memory>

namespace smx {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

// Address space for the largest chip. Only what is touched costs memory.
constexpr size_t kPoolBytes = size_t{128} << 20;

}  // namespace

std::pmr::memory_resource* huge_pages() {
  static auto* const resource = [] {
    void* pool = operator new (kPoolBytes, std::align_val_t{kHugePage});
    ask_for_huge_pages(pool, kPoolBytes);
    return new std::pmr::monotonic_buffer_resource(pool, kPoolBytes);
  }();
  return resource;
}

void ask_for_huge_pages(void* first, size_t bytes) {
  if (std::align(kHugePage, kHugePage, first, bytes) != nullptr)
    madvise(first, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace smx
