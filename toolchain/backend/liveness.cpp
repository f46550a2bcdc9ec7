// Walks back from each use of a value to its definition.
#include "toolchain/backend/liveness.h"

#include <algorithm>

#include "arch/error.h"

namespace smx::ptx {
namespace {

struct Place {
  BlockId block = kNone;
  uint32_t position = 0;
};

// A value's uses are a linked list.
struct Use {
  Place place;
  uint32_t next;
};

}  // namespace

Liveness::Liveness(const Graph& graph) {
  const std::vector<Block>& blocks = graph.blocks;
  block_starts_.push_back(0);
  for (const Block& block : blocks) {
    block_starts_.push_back(block_starts_.back() + 2 * (block.code.size() + 2));
  }
  const auto end_of = [&](BlockId id) { return Place{id, block_starts_[id + 1] - 1}; };

  std::vector<Place> definitions(graph.values.size());
  std::vector<uint32_t> last_use(graph.values.size(), kNone);
  std::vector<Use> uses;
  const auto use = [&](Word word, Place place) {
    if (!word.is_value()) return;
    uses.push_back({place, last_use[word.bits]});
    last_use[word.bits] = uses.size() - 1;
  };
  for (BlockId id = 0; id < blocks.size(); ++id) {
    for (const Phi& phi : blocks[id].phis) {
      definitions[phi.out] = {id, block_starts_[id]};
      for (const Phi::Input& input : phi.inputs) use(input.word, end_of(input.from));
    }
    uint32_t at = position(id, 0);
    for (const Operation& operation : blocks[id].code) {
      for (const Word word : operation.in) use(word, {id, at});
      for (const ValueId out : operation.out) {
        if (out != kNone) definitions[out] = {id, at + 1};
      }
      at += 2;
    }
    use(blocks[id].condition, {id, at});
  }

  std::vector<ValueId> visitor(blocks.size(), kNone);
  std::vector<uint32_t> last(blocks.size());  // The value's last position in each visited block.
  std::vector<BlockId> visited;
  std::vector<Place> pending;
  size_t live_blocks = 0;
  for (ValueId value = 0; value < definitions.size(); ++value) {
    first_.push_back(intervals_.size());
    const Place definition = definitions[value];
    if (definition.block == kNone) continue;
    visited.clear();
    pending.push_back(definition);
    for (uint32_t i = last_use[value]; i != kNone; i = uses[i].next)
      pending.push_back(uses[i].place);
    while (!pending.empty()) {
      const auto [id, at] = pending.back();
      pending.pop_back();
      last[id] = visitor[id] == value ? std::max(last[id], at) : at;
      if (visitor[id] == value) continue;
      visitor[id] = value;
      visited.push_back(id);
      if (id == definition.block) continue;
      for (const BlockId before : blocks[id].predecessors) pending.push_back(end_of(before));
    }
    live_blocks += visited.size();
    if (live_blocks > kMaxLiveBlocks) {
      throw Error("its values are alive in over {} blocks in all", kMaxLiveBlocks);
    }
    std::sort(visited.begin(), visited.end());
    for (const BlockId id : visited) {
      const uint32_t begin = id == definition.block ? definition.position : block_starts_[id];
      if (intervals_.size() == first_.back() || intervals_.back().end != begin) {
        intervals_.push_back({begin, begin});
      }
      intervals_.back().end = last[id] + 1;
    }
  }
  first_.push_back(intervals_.size());
}

bool Liveness::is_live(ValueId value, uint32_t position) const {
  const std::span<const Interval> all = intervals(value);
  const auto after = std::partition_point(all.begin(), all.end(),
                                          [&](Interval each) { return each.end <= position; });
  return after != all.end() && after->begin <= position;
}

}  // namespace smx::ptx
