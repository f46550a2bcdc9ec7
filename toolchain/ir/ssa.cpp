// Static single assignment, built with dominance frontiers (Cytron and others).
#include <utility>

#include "arch/error.h"
#include "toolchain/ir/flow.h"

namespace smx::ptx {
namespace {

using BlockLists = std::vector<std::vector<BlockId>>;

BlockLists dominance_frontiers(const std::vector<Block>& blocks) {
  BlockLists frontiers(blocks.size());
  for (BlockId id = 0; id < blocks.size(); ++id) {
    for (BlockId at : blocks[id].predecessors) {
      for (; at != blocks[id].dominator; at = blocks[at].dominator) {
        if (!frontiers[at].empty() && frontiers[at].back() == id) break;
        frontiers[at].push_back(id);
      }
    }
  }
  return frontiers;
}

// The blocks that assign each variable that may need a phi. Most need none: they are read only in
// the block that has just assigned them, or have one assignment that dominates every use.
BlockLists assignments_to_merge(const Graph& graph) {
  struct Variable {
    BlockId assigned_in = kNone;
    bool reassigned = false, read_elsewhere = false, read_undominated = false;
  };
  const std::vector<Block>& blocks = graph.blocks;
  std::vector<Variable> variables(graph.values.size());
  std::vector<std::pair<ValueId, BlockId>> assignments;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    const auto read = [&](Word word) {
      if (!word.is_value() || variables[word.bits].assigned_in == id) return;
      Variable& variable = variables[word.bits];
      variable.read_elsewhere = true;
      variable.read_undominated |=
          variable.assigned_in == kNone || !blocks[variable.assigned_in].dominates(blocks[id]);
    };
    for (const Operation& operation : blocks[id].code) {
      for (const Word word : operation.in) read(word);
      for (const ValueId out : operation.out) {
        if (out == kNone || variables[out].assigned_in == id) continue;
        variables[out].reassigned = std::exchange(variables[out].assigned_in, id) != kNone;
        assignments.emplace_back(out, id);
      }
    }
    read(blocks[id].condition);
  }
  BlockLists result(variables.size());
  for (const auto& [value, block] : assignments) {
    const Variable& variable = variables[value];
    if (variable.read_undominated || (variable.read_elsewhere && variable.reassigned)) {
      result[value].push_back(block);
    }
  }
  return result;
}

// Returns the variable of each phi of each block.
std::vector<std::vector<ValueId>> place_phis(const Graph& graph) {
  const BlockLists frontiers = dominance_frontiers(graph.blocks);
  BlockLists assignments = assignments_to_merge(graph);
  std::vector<std::vector<ValueId>> merged(graph.blocks.size());
  size_t inputs = 0;
  for (ValueId variable = 0; variable < assignments.size(); ++variable) {
    std::vector<BlockId>& pending = assignments[variable];
    while (!pending.empty()) {
      const BlockId from = pending.back();
      pending.pop_back();
      for (const BlockId block : frontiers[from]) {
        if (!merged[block].empty() && merged[block].back() == variable) continue;
        merged[block].push_back(variable);
        inputs += graph.blocks[block].predecessors.size();
        if (inputs > kMaxPhiInputs) throw Error("its branches merge over {} values", kMaxPhiInputs);
        pending.push_back(block);
      }
    }
  }
  return merged;
}

class Renamer {
 public:
  explicit Renamer(Graph& graph)
      : graph_(graph),
        merged_(place_phis(graph)),
        variables_(std::exchange(graph.values, {})),
        current_(variables_.size()) {}

  void run() {
    std::vector<Block>& blocks = graph_.blocks;
    std::vector<BlockId> preorder(blocks.size());
    for (BlockId id = 0; id < blocks.size(); ++id) {
      preorder[blocks[id].tree_begin] = id;
      blocks[id].phis.resize(merged_[id].size());
    }
    std::vector<size_t> history_after(blocks.size(), 0);
    for (const BlockId id : preorder) {
      for (; history_.size() > history_after[blocks[id].dominator]; history_.pop_back()) {
        current_[history_.back().first] = history_.back().second;
      }
      rename(id);
      history_after[id] = history_.size();
    }
  }

 private:
  void bind(ValueId variable, Word word) {
    history_.emplace_back(variable, std::exchange(current_[variable], word));
  }

  ValueId define(ValueId variable) {
    const ValueId value = graph_.new_value(variables_[variable]);
    bind(variable, value_word(value));
    return value;
  }

  // A variable that was never assigned reads as zero.
  void read(Word& word) const {
    if (!word.is_value()) return;
    word = current_[word.bits].present() ? current_[word.bits].inverted_if(word.inverted) : imm(0);
  }

  void rename(BlockId id) {
    Block& block = graph_.blocks[id];
    for (size_t i = 0; i < block.phis.size(); ++i) block.phis[i].out = define(merged_[id][i]);
    size_t kept = 0;
    for (Operation& operation : block.code) {
      for (Word& word : operation.in) read(word);
      if (operation.opcode == Opcode::Mov) {
        bind(operation.out[0], operation.in[kB]);
        continue;
      }
      for (ValueId& out : operation.out) out = out == kNone ? kNone : define(out);
      block.code[kept++] = operation;
    }
    block.code.resize(kept);
    read(block.condition);
    for (const BlockId next : block.successors) {
      for (size_t i = 0; i < merged_[next].size(); ++i) {
        graph_.blocks[next].phis[i].inputs.push_back({id, current_[merged_[next][i]]});
      }
    }
  }

  Graph& graph_;
  std::vector<std::vector<ValueId>> merged_;
  std::vector<Storage> variables_;
  std::vector<Word> current_;                      // What each variable holds here.
  std::vector<std::pair<ValueId, Word>> history_;  // What each assignment replaced.
};

}  // namespace

void build_ssa(Graph& graph) { Renamer(graph).run(); }

}  // namespace smx::ptx
