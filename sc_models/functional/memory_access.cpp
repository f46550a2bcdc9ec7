#include "sc_models/functional/memory_access.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "arch/service.h"
#include "arch/vectorized.h"

namespace smx {
namespace {

// Whether the lanes' 64-bit values rise by 4 from lane to lane, with no carry.
SMX_VECTORIZED bool is_consecutive(const Lanes& low, const Lanes& high) {
  uint32_t differences = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    differences |= (low[lane] ^ (low[0] + 4 * lane)) | (high[lane] ^ high[0]);
  }
  return differences == 0 && low[0] < low[kWarpSize - 1];
}

SMX_VECTORIZED void add_offset(const Lanes& __restrict low, const Lanes& __restrict high,
                               int64_t offset, LaneAddresses& __restrict sums) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    sums[lane] = (uint64_t{high[lane]} << 32 | low[lane]) + offset;
  }
}

// Also tells whether every active sum is aligned to `bytes` and leaves that many in `size`.
SMX_VECTORIZED bool add_offset(const Lanes& __restrict base, uint32_t offset, uint32_t modulus_mask,
                               LaneMask lanes, uint32_t bytes, uint32_t size,
                               Lanes& __restrict sums) {
  uint32_t flaws = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t sum = (base[lane] + offset) & modulus_mask;
    sums[lane] = sum;
    flaws |= ((sum & (bytes - 1)) | (sum > size - bytes ? 1 : 0)) & ones_for(lanes, lane);
  }
  return flaws == 0 && size >= bytes;
}

// Lane n accesses the bytes at base + offsets[n].
template <typename Offsets>
struct Places {
  std::byte* base;
  const Offsets& offsets;
  std::byte* operator[](unsigned lane) const { return base + offsets[lane]; }
};

template <typename Where>
void load(const Operation& operation, Where places, FunctionalWarp& warp, LaneMask lanes) {
  if (operation.instruction.d == kZeroRegister) return;
  gather(operation.element, places.base, places.offsets, lanes,
         warp.state.registers + operation.instruction.d);
}

template <typename Where>
void store(const Operation& operation, Where places, const FunctionalWarp& warp, LaneMask lanes) {
  StoredWords words{};
  for (unsigned word = 0; 4 * word < operation.element.bytes; ++word)
    words[word] = &warp.source(operation.instruction.c, word);
  scatter(operation.element, places.base, places.offsets, lanes, words);
}

// Lanes take effect one by one, lowest first.
template <typename Element>
void update(const Operation& operation, Places<LaneAddresses> places, FunctionalWarp& warp,
            LaneMask lanes) {
  constexpr unsigned kWords = sizeof(Element) / 4;
  const Instruction& in = operation.instruction;
  for (const unsigned lane : SetBits(lanes)) {
    const auto operand = [&](unsigned word) {
      const uint64_t high = kWords == 2 ? warp.source(in.c, word + 1)[lane] : 0;
      return static_cast<Element>(high << 32 | warp.source(in.c, word)[lane]);
    };
    Element old;
    std::memcpy(&old, places[lane], sizeof old);
    Element value = operand(0);
    if (operation.action == Action::Atomic) {
      value = atomic_result(in.modifiers.get<Atomic>(), sizeof old, old, value);
    } else if (old != operand(kWords)) {
      value = old;
    }
    std::memcpy(places[lane], &value, sizeof value);
    for (unsigned word = 0; word < kWords && in.d != kZeroRegister; ++word) {
      warp.state.registers[in.d + word][lane] = uint64_t{old} >> (32 * word);
    }
  }
}

// Of lanes that want the same word, the lowest wins.
LaneMask take_locks(std::vector<bool>& locks, const Lanes& offsets, LaneMask lanes) {
  LaneMask winners = 0;
  for (const unsigned lane : SetBits(lanes)) {
    if (!locks[offsets[lane] / 4]) winners |= bit(lane);
    locks[offsets[lane] / 4] = true;
  }
  return winners;
}

}  // namespace

MemoryAccess::MemoryAccess(const Grid& grid, DeviceMemory& memory, Nursery& nursery, Warn warn)
    : grid_(grid), memory_(memory), nursery_(nursery), warn_(std::move(warn)), checker_(memory) {
  checker_.start(grid);
}

void MemoryAccess::execute(const Operation& operation, uint32_t pc, FunctionalBlock& block,
                           FunctionalWarp& warp, LaneMask lanes) {
  const Access access{operation, pc, block, warp, lanes};
  if (operation.space != Space::Global) {
    access_window(access);
  } else if (operation.action != Action::Fence) {  // Every write here is visible at once.
    access_global(access);
  }
}

void MemoryAccess::check(const Access& access) {
  const Operation& operation = access.operation;
  probe_.pc = access.pc;
  probe_.space = operation.space;
  probe_.writes = operation.action != Action::Load && operation.action != Action::LoadLock;
  probe_.bytes = operation.element.bytes;
  probe_.bank = operation.instruction.bank;
  probe_.lanes = access.lanes;
  const std::string warning = checker_.check(probe_, access.block.placed.index, access.warp.number);
  if (!warning.empty()) warn_(operation.space, warning);
}

void MemoryAccess::access_global(const Access& access) {
  auto [operation, pc, block, warp, lanes] = access;
  const Instruction& in = operation.instruction;
  const Lanes& low = warp.source(in.a);
  const Lanes& high = warp.source(in.a, 1);
  const bool loads = operation.action == Action::Load && in.d != kZeroRegister;
  const bool stores = operation.action == Action::Store;

  // Most often the whole warp moves 32 consecutive words.
  if (lanes == kAllLanes && operation.element.bytes == 4 && (loads || stores) &&
      is_consecutive(low, high)) {
    const uint64_t first = (uint64_t{high[0]} << 32 | low[0]) + in.immediate;
    if (first % 4 == 0 && !operation.may_poll &&
        checker_.allocation_at(first, pc).holds(first, sizeof(Lanes))) {
      if (loads) std::memcpy(warp.state.registers[in.d].data(), memory_.at(first), sizeof(Lanes));
      if (stores) std::memcpy(memory_.at(first), warp.source(in.c).data(), sizeof(Lanes));
      return;
    }
  }

  add_offset(low, high, in.immediate, probe_.addresses);
  check(access);
  if (in.opcode == Opcode::Atom64) lanes &= ~call_services(access);
  for (uint64_t& address : probe_.addresses) address -= kCodeBase;
  const Places<LaneAddresses> places{memory_.at(kCodeBase), probe_.addresses};
  if (operation.action == Action::Load) return load(operation, places, warp, lanes);
  if (stores) return store(operation, places, warp, lanes);
  (operation.element.bytes == 4 ? update<uint32_t> : update<uint64_t>)(operation, places, warp,
                                                                       lanes);
}

// Returns the lanes that called on the host.
LaneMask MemoryAccess::call_services(const Access& access) {
  const auto& [operation, pc, block, warp, lanes] = access;
  const Instruction& in = operation.instruction;
  LaneMask callers = 0;
  WarpCall call;
  for (const unsigned lane : SetBits(lanes)) {
    if (!is_service_address(probe_.addresses[lane])) continue;
    callers |= bit(lane);
    ThreadCall thread(nursery_, *block.placed.grid, block.placed.index,
                      warp.number * kWarpSize + lane, call);
    const uint64_t reply =
        thread.serve(pc, probe_.addresses[lane],
                     uint64_t{warp.source(in.c, 1)[lane]} << 32 | warp.source(in.c)[lane]);
    if (in.d == kZeroRegister) continue;
    warp.state.registers[in.d][lane] = reply;
    warp.state.registers[in.d + 1][lane] = reply >> 32;
  }
  notice_frees();
  if (call.waits) {
    block.waits_for_children = true;
    warp.quantum = 0;
  }
  return callers;
}

// Shared, local and constant memory, whose addresses have 32 bits.
void MemoryAccess::access_window(const Access& access) {
  const auto& [operation, pc, block, warp, lanes] = access;
  const Instruction& in = operation.instruction;
  const uint32_t modulus_mask = operation.space == Space::Constant ? kConstantBankBytes - 1 : ~0U;
  Lanes offsets;
  if (!add_offset(warp.source(in.a), in.immediate, modulus_mask, lanes, operation.element.bytes,
                  checker_.space_bytes(operation.space, in.bank), offsets) ||
      (operation.space == Space::Shared && checker_.watches_shared(block.placed.index))) {
    std::copy(offsets.begin(), offsets.end(), probe_.addresses.begin());
    check(access);  // Only shared accesses get past this, and stray ones only if they read.
    for (uint32_t& offset : offsets) offset = std::min(offset, grid_.occupancy.block_shared_bytes);
  }

  Places<Lanes> places{block.shared.data(), offsets};
  if (operation.space == Space::Constant) {
    places.base = memory_.at(grid_.bank_base[in.bank]);
  } else if (operation.space == Space::Local) {
    places.base = warp.local;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      offsets[lane] = offsets[lane] / 4 * kLineBytes + 4 * lane + offsets[lane] % 4;
    }
  }

  if (operation.action == Action::Load || operation.action == Action::LoadLock) {
    load(operation, places, warp, lanes);
  } else {
    store(operation, places, warp, lanes);
  }
  if (operation.action == Action::LoadLock) {
    const LaneMask winners = take_locks(block.locks, offsets, lanes);
    LaneMask& predicate = warp.state.predicates[in.pd];
    if (in.pd != kTruePredicate) predicate = (predicate & ~lanes) | winners;
  } else if (operation.action == Action::StoreUnlock) {
    for (const unsigned lane : SetBits(lanes)) block.locks[offsets[lane] / 4] = false;
  }
}

}  // namespace smx
