// Memory accesses in any space, for the handlers of loads, atomics, surfaces and the like.
#pragma once

#include <optional>
#include <vector>

#include "toolchain/lowering/site.h"

namespace smx::ptx {

using StateSpace = std::optional<Declaration::Kind>;  // Nothing is the generic space.

StateSpace take_space(Site& s);

struct Address {
  Space space = Space::None;  // None is generic.
  Number base;
  int32_t offset = 0;
  uint8_t bank = 0;
};

// What stands in the brackets of an operand, and the address that it makes.
const Argument& address_argument(Site& s, size_t index);
Address read_address(Site& s, Argument place, StateSpace space);

Word in_window(Builder& b, Number address, uint32_t window);

// What .volatile, .relaxed, .acquire, .release and their scope ask for.
struct Ordering {
  bool strong = false;
  bool acquires = false;
  bool releases = false;
  bool beyond_block = true;

  explicit Ordering(Site& s);
  void fence(Builder& b, bool wanted) const;
};

// A load, or a store of `data`.
struct Transfer {
  bool is_store = false;
  unsigned bytes = 0;
  bool is_signed = false;
  bool strong = false;
  Cache cache = Cache::CA;
  std::vector<Word> data{};
};

// These return the words that were loaded. A guard needs an address that is not generic.
std::vector<Word> transfer_at(Builder& b, const Address& address, const Transfer& transfer);
std::vector<Word> transfer_if(Builder& b, Word guard, Address address, const Transfer& transfer);

// An atomic operation. With `expected`, it is a compare-and-swap.
struct Update {
  Atomic operation = Atomic::EXCH;
  Number operand;
  Number expected{};

  bool swaps() const { return expected.low.present(); }
};

Atomic need_atomic(Site& s, Type type);
// What the operation makes of `old`.
Number updated(Builder& b, const Update& update, Number old);
// In global or shared memory. Returns the old value.
Number update_in(Builder& b, const Address& address, const Update& update);

}  // namespace smx::ptx
