#include "toolchain/ir/flow.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "arch/error.h"

namespace smx::ptx {
namespace {

// The cost of dominators and phis grows with the square of this.
constexpr uint32_t kMaxLoopDepth = 4096;

// A depth-first walk from the entry. Later successors are visited first, so that the reverse
// postorder stays close to the order of the source.
struct Walk {
  std::vector<BlockId> reverse_postorder;
  std::vector<uint32_t> entered, left;

  explicit Walk(const std::vector<Block>& blocks)
      : entered(blocks.size(), kNone), left(blocks.size(), 0) {
    uint32_t clock = 0;
    std::vector<BlockId> path{0};
    entered[0] = clock++;
    while (!path.empty()) {
      BlockId next = 0;
      for (const BlockId successor : blocks[path.back()].successors) {
        if (entered[successor] == kNone) next = std::max(next, successor);
      }
      if (next != 0) {
        entered[next] = clock++;
        path.push_back(next);
      } else {
        left[path.back()] = clock;
        reverse_postorder.push_back(path.back());
        path.pop_back();
      }
    }
    std::reverse(reverse_postorder.begin(), reverse_postorder.end());
  }

  bool descends_from(BlockId block, BlockId ancestor) const {
    return entered[ancestor] <= entered[block] && entered[block] < left[ancestor];
  }
};

void fold_branch(Block& block) {
  if (block.successors.size() != 2) return;
  if (!block.condition.is_immediate() && block.successors[0] != block.successors[1]) return;
  block.successors = {block.successors[block.condition.is(0) ? 1 : 0]};
  block.condition = {};
}

// Also drops the inputs of phis that no edge feeds any more.
void find_predecessors(std::vector<Block>& blocks, const std::vector<BlockId>& reachable) {
  for (Block& block : blocks) block.predecessors.clear();
  for (const BlockId id : reachable) {
    for (const BlockId next : blocks[id].successors) blocks[next].predecessors.push_back(id);
  }
  std::vector<BlockId> feeds(blocks.size(), kNone);
  for (const BlockId id : reachable) {
    for (const BlockId from : blocks[id].predecessors) feeds[from] = id;
    for (Phi& phi : blocks[id].phis) {
      std::erase_if(phi.inputs, [&](const Phi::Input& input) { return feeds[input.from] != id; });
    }
  }
}

// Returns the block that now holds the code of each.
std::vector<BlockId> merge_straight_runs(std::vector<Block>& blocks,
                                         const std::vector<BlockId>& order) {
  std::vector<BlockId> owner(blocks.size());
  std::iota(owner.begin(), owner.end(), 0);
  for (const BlockId id : order) {
    Block& block = blocks[id];
    while (block.successors.size() == 1 && blocks[block.successors[0]].predecessors.size() == 1) {
      owner[block.successors[0]] = id;
      Block next = std::exchange(blocks[block.successors[0]], {});
      for (const Phi& phi : next.phis) {
        const Word input = phi.inputs[0].word;
        block.code.push_back(make_copy(phi.out, input.present() ? input : imm(0), block.line));
      }
      block.code.insert(block.code.end(), next.code.begin(), next.code.end());
      block.successors = std::move(next.successors);
      block.condition = next.condition;
      block.line = next.line;
      block.retries_lock = next.retries_lock;
      block.calls = next.calls;
    }
  }
  return owner;
}

void rename_phi_edges(std::vector<Block>& blocks, const std::vector<BlockId>& new_name) {
  for (Block& block : blocks) {
    for (Phi& phi : block.phis) {
      for (Phi::Input& input : phi.inputs) input.from = new_name[input.from];
    }
  }
}

// Havlak's loop forest. A loop is the descendants of its header that reach one of its back edges.
struct Loops {
  std::vector<BlockId> parent;  // The header of the loop around a block, or around its own loop.
  std::vector<uint32_t> size;   // Of its own loop in blocks, or 1.
  std::vector<bool> is_header;

  Loops(const std::vector<Block>& blocks, const Walk& walk)
      : parent(blocks.size(), kNone), size(blocks.size(), 1), is_header(blocks.size()) {
    std::vector<BlockId> outer = parent;  // Short cuts through `parent`.
    const auto outermost = [&](BlockId block) {
      for (; outer[block] != kNone; block = outer[block]) {
        if (outer[outer[block]] != kNone) outer[block] = outer[outer[block]];
      }
      return block;
    };
    std::vector<BlockId> pending;
    for (size_t i = walk.reverse_postorder.size(); i-- > 0;) {
      const BlockId header = walk.reverse_postorder[i];
      pending = blocks[header].predecessors;
      while (!pending.empty()) {
        const BlockId member = outermost(pending.back());
        pending.pop_back();
        if (!walk.descends_from(member, header)) continue;
        is_header[header] = true;
        if (member == header) continue;
        outer[member] = parent[member] = header;
        size[header] += size[member];
        const std::vector<BlockId>& before = blocks[member].predecessors;
        pending.insert(pending.end(), before.begin(), before.end());
      }
    }
  }
};

void lay_out(std::vector<Block>& blocks, const Walk& walk) {
  const Loops loops(blocks, walk);
  std::vector<BlockId> place(blocks.size(), kNone);
  std::vector<BlockId> next_free(blocks.size());  // In the loop that each block heads.
  BlockId next_outside = 0;
  std::vector<Block> placed(walk.reverse_postorder.size());
  for (const BlockId id : walk.reverse_postorder) {
    const BlockId parent = loops.parent[id];
    BlockId& next = parent == kNone ? next_outside : next_free[parent];
    place[id] = next;
    next_free[id] = next + 1;
    next += loops.size[id];
    Block& block = placed[place[id]] = std::move(blocks[id]);
    block.loop = parent == kNone ? kNone : place[parent];
    block.loop_depth = parent == kNone ? 0 : placed[block.loop].loop_depth;
    if (loops.is_header[id]) {
      block.loop = place[id];
      if (++block.loop_depth > kMaxLoopDepth)
        throw Error("its loops nest over {} deep", kMaxLoopDepth);
    }
  }
  for (Block& block : placed) {
    for (BlockId& id : block.successors) id = place[id];
    for (BlockId& id : block.predecessors) id = place[id];
    std::sort(block.predecessors.begin(), block.predecessors.end());
  }
  rename_phi_edges(placed, place);
  blocks = std::move(placed);
}

// The algorithm of Cooper, Harvey and Kennedy. A dominator always lies earlier in the layout.
void find_dominators(std::vector<Block>& blocks) {
  for (Block& block : blocks) block.dominator = kNone;
  blocks[0].dominator = 0;
  for (bool changed = true; changed;) {
    changed = false;
    for (BlockId id = 1; id < blocks.size(); ++id) {
      BlockId common = kNone;
      const std::vector<BlockId>& before = blocks[id].predecessors;
      for (size_t i = before.size(); i-- > 0;) {
        BlockId other = before[i];
        if (blocks[other].dominator == kNone) continue;
        if (common == kNone) common = other;
        while (common != other) {
          BlockId& later = common > other ? common : other;
          later = blocks[later].dominator;
        }
      }
      changed |= std::exchange(blocks[id].dominator, common) != common;
    }
  }
  std::vector<uint32_t> size(blocks.size(), 1);
  for (BlockId id = blocks.size() - 1; id > 0; --id) size[blocks[id].dominator] += size[id];
  blocks[0].tree_end = 1;
  for (BlockId id = 1; id < blocks.size(); ++id) {
    uint32_t& next = blocks[blocks[id].dominator].tree_end;
    blocks[id].tree_begin = next;
    blocks[id].tree_end = next + 1;
    next += size[id];
  }
}

}  // namespace

void arrange(Graph& graph) {
  std::vector<Block>& blocks = graph.blocks;
  for (Block& block : blocks) fold_branch(block);
  const std::vector<BlockId> reachable = Walk(blocks).reverse_postorder;
  find_predecessors(blocks, reachable);
  rename_phi_edges(blocks, merge_straight_runs(blocks, reachable));
  const Walk walk(blocks);
  find_predecessors(blocks, walk.reverse_postorder);
  lay_out(blocks, walk);
  find_dominators(blocks);
}

void unify_back_edges(Graph& graph) {
  std::vector<Block>& blocks = graph.blocks;
  const size_t count = blocks.size();
  for (BlockId header = 0; header < count; ++header) {
    std::vector<BlockId> latches = blocks[header].predecessors;
    std::erase_if(latches, [&](BlockId from) { return from < header || blocks[from].calls; });
    if (blocks[header].loop != header || latches.size() < 2) continue;
    for (const BlockId from : latches) {
      for (BlockId& next : blocks[from].successors) next = next == header ? blocks.size() : next;
    }
    Block& latch = blocks.emplace_back();
    latch.successors = {header};
    latch.line = blocks[latches.back()].line;
  }
  if (blocks.size() != count) arrange(graph);
}

}  // namespace smx::ptx
