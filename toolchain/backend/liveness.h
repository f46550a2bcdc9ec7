// Where each value of an SSA graph is alive, along the layout of its blocks.
//
// A block takes one step for its phis, one for each operation and one for its branch. Step n reads
// at position 2n and writes at 2n + 1, so a result may take the register of a dying source.
#pragma once

#include <span>
#include <vector>

#include "toolchain/ir/ir.h"

namespace smx::ptx {

struct Interval {
  uint32_t begin = 0;
  uint32_t end = 0;  // Just past it.
};

class Liveness {
 public:
  explicit Liveness(const Graph& graph);

  uint32_t positions() const { return block_starts_.back(); }
  // Where an operation reads. The one past the last is the branch.
  uint32_t position(BlockId block, size_t index) const {
    return block_starts_[block] + 2 * (index + 1);
  }
  // In rising order. Empty for a value that is never defined.
  std::span<const Interval> intervals(ValueId value) const {
    return {intervals_.data() + first_[value], intervals_.data() + first_[value + 1]};
  }
  bool is_live(ValueId value, uint32_t position) const;

 private:
  std::vector<uint32_t> block_starts_;
  std::vector<Interval> intervals_;
  std::vector<uint32_t> first_;
};

}  // namespace smx::ptx
