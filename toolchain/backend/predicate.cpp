// If-conversion, after allocation. A branch and its JOIN each hold a warp for several cycles, so a
// few guarded instructions cost less. A block that is absorbed keeps its place, with no
// predecessors.
#include <algorithm>
#include <utility>

#include "toolchain/backend/backend.h"

namespace smx::ptx {
namespace {

// A branch that all lanes take alike skips its block for good, and so is worth keeping sooner.
constexpr size_t kMaxGuardedIfDivergent = 7;
constexpr size_t kMaxGuardedIfUniform = 4;

class Predicator {
 public:
  explicit Predicator(Graph& graph) : blocks_(graph.blocks) {}

  void run() {
    for (BlockId id = blocks_.size(); id-- > 0;) skip_empty_successors(id);
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      while (convert(id) || absorb_successor(id)) skip_empty_successors(id);
    }
  }

 private:
  void redirect(BlockId from, std::vector<BlockId> successors) {
    for (const BlockId next : blocks_[from].successors)
      std::erase(blocks_[next].predecessors, from);
    if (successors.size() == 2 && successors[0] == successors[1]) successors.pop_back();
    for (const BlockId next : successors) blocks_[next].predecessors.push_back(from);
    if (successors.size() < 2) blocks_[from].condition = {};
    blocks_[from].successors = std::move(successors);
  }

  // An empty block that gathers a loop's lanes before its back edge must stay.
  void skip_empty_successors(BlockId id) {
    const std::vector<BlockId> before = blocks_[id].successors;
    std::vector<BlockId> after = before;
    for (BlockId& next : after) {
      const Block& block = blocks_[next];
      if (next <= id || !block.code.empty() || block.successors.size() != 1) continue;
      if (block.successors[0] <= next && block.predecessors.size() != 1) continue;
      blocks_[id].scatters |= block.scatters;
      next = block.successors[0];
    }
    if (after == before) return;
    redirect(id, after);
    for (const BlockId skipped : before) {
      if (blocks_[skipped].predecessors.empty()) redirect(skipped, {});
    }
  }

  // Where `side` leads, if it can run under the guard of the branch before it.
  BlockId guardable_until(const Block& head, BlockId side) const {
    const Block& block = blocks_[side];
    const size_t limit = head.scatters ? kMaxGuardedIfDivergent : kMaxGuardedIfUniform;
    const auto unfit = [&](const Operation& operation) {
      return operation.in[kGuard].present() || operation.unit() == Unit::Control ||
             operation.meets || operation.out[kPd] == head.condition.bits;
    };
    if (block.predecessors.size() != 1 || block.successors.size() != 1 ||
        block.successors[0] <= side || block.code.size() > limit ||
        std::any_of(block.code.begin(), block.code.end(), unfit)) {
      return kNone;
    }
    return block.successors[0];
  }

  bool convert(BlockId id) {
    Block& head = blocks_[id];
    if (head.successors.size() != 2) return false;
    const std::array sides{head.successors[0], head.successors[1]};
    const std::array ends{guardable_until(head, sides[0]), guardable_until(head, sides[1])};
    const bool diamond = ends[0] != kNone && ends[0] == ends[1];
    const BlockId join = diamond || ends[0] == sides[1] ? ends[0]
                         : ends[1] == sides[0]          ? ends[1]
                                                        : kNone;
    if (join == kNone || (!diamond && blocks_[join].only_stops())) return false;
    for (const unsigned i : {0, 1}) {
      if (sides[i] == join) continue;
      for (Operation operation : std::exchange(blocks_[sides[i]].code, {})) {
        operation.in[kGuard] = head.condition.inverted_if(i == 1);
        head.code.push_back(operation);
      }
      redirect(sides[i], {});
    }
    redirect(id, {join});
    return true;
  }

  // Only if it is the next block in use, so that the layout stays as it is.
  bool absorb_successor(BlockId id) {
    Block& head = blocks_[id];
    if (head.successors.size() != 1 || head.successors[0] <= id) return false;
    const BlockId next = head.successors[0];
    if (blocks_[next].predecessors.size() != 1) return false;
    for (BlockId between = next - 1; between > id; between = unused_since(between)) {
      if (!blocks_[between].predecessors.empty()) return false;
    }
    unused_ = {id, next};
    Block& block = blocks_[next];
    const std::vector<Operation> code = std::exchange(block.code, {});
    head.code.insert(head.code.end(), code.begin(), code.end());
    head.condition = block.condition;
    head.line = block.line;
    head.scatters = block.scatters;
    redirect(id, block.successors);
    redirect(next, {});
    return true;
  }

  // The next block to look at before `id`, which is unused.
  BlockId unused_since(BlockId id) const { return id == unused_.second ? unused_.first : id - 1; }

  std::vector<Block>& blocks_;
  std::pair<BlockId, BlockId> unused_{0, 0};  // A block, and the last that it absorbed.
};

}  // namespace

void predicate_branches(Graph& graph) { Predicator(graph).run(); }

}  // namespace smx::ptx
