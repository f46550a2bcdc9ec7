// Services: how a thread asks the host to print, report an assertion or manage the heap.
//
// The SM has no hardware for this. Each resident thread has an 8-byte slot in a reserved window of
// addresses, and an ATOM.64.EXCH on it carries one word to the host and brings one back. A call is
//
//   1. a MEMBAR, after which the host may read the thread's earlier global writes directly;
//   2. one exchange with the Service's number, then one for each argument, zero-extended. Only the
//      reply to the last of these counts;
//   3. while a reply has kServiceLoad set, the thread loads the byte at the generic address in the
//      other bits and sends it, zero-extended. That is how the host sees local and shared memory;
//   4. a reply without kServiceLoad is the call's result, and ends it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "arch/lanes.h"

namespace smx {

enum class Service : uint8_t { Printf, Assert, Malloc, Free };

struct ServiceInfo {
  std::string_view function;  // The external function of PTX that stands for it.
  unsigned arguments;
};

// In the order of Service.
inline constexpr std::array kServices{
    ServiceInfo{"vprintf", 2},       // Format, packed arguments. The result is a 32-bit integer.
    ServiceInfo{"__assertfail", 5},  // Text, file, line, function, 1. A TRAP follows the call.
    ServiceInfo{"malloc", 1},        // Bytes. The result is an address, or 0.
    ServiceInfo{"free", 1}};         // An address, or 0.

constexpr uint64_t kServiceLoad = uint64_t{1} << 63;

// The window lies below all memory. A slot is found from SR_SMID, SR_WARPID and SR_LANEID.
constexpr uint64_t kServiceBase = 0xf000'0000;
constexpr unsigned kServiceSms = 64;
constexpr unsigned kServiceWarps = 64;
constexpr uint64_t kServiceBytes = uint64_t{8} * kServiceSms * kServiceWarps * kWarpSize;

constexpr uint64_t service_slot(unsigned sm, unsigned warp, unsigned lane) {
  return kServiceBase + 8 * ((uint64_t{sm} * kServiceWarps + warp) * kWarpSize + lane);
}
constexpr bool is_service_address(uint64_t address) {
  return address - kServiceBase < kServiceBytes;
}

}  // namespace smx
