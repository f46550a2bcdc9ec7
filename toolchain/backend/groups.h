// Values that share registers.
//
// A group is one, two or four aligned registers, or one predicate, and each of its values has a
// slot in it. The words of a wide operand and the ends of a phi must be in one group; the ends of a
// copy are put in one wherever their lives allow, and the copy then disappears.
#pragma once

#include <array>
#include <vector>

#include "toolchain/backend/liveness.h"

namespace smx::ptx {

// Gives each phi, and each wide source that is not already a wide result, values of its own by
// way of copies. The groups that these must form can then never clash.
void isolate_constraints(Graph& graph);

// How often a block is guessed to run.
float frequency(const Block& block);

struct Group {
  // A slot holds the same bits throughout a life. Lives with equal contents may overlap.
  struct Life {
    Interval interval;
    ValueId contents;
  };
  std::vector<ValueId> members;
  std::array<std::vector<Life>, 4> slots;  // Each in rising order.
  unsigned width = 1;
};

struct Groups {
  Groups(const Graph& graph, const Liveness& liveness, Storage storage);

  std::vector<Group> all;          // Those without members are unused.
  std::vector<uint32_t> group_of;  // By value; kNone for another storage.
  std::vector<uint8_t> slot_of;    // By value.
  std::vector<ValueId> contents;   // By value: the first in its chain of copies.

  bool share_register(ValueId x, ValueId y) const {
    return group_of[x] == group_of[y] && slot_of[x] == slot_of[y];
  }

 private:
  void bind_words(const std::array<ValueId, 4>& words, unsigned width);
  void coalesce(ValueId x, ValueId y);
  void absorb(uint32_t into, uint32_t from, unsigned offset);
};

}  // namespace smx::ptx
