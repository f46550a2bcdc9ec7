#include "toolchain/optimizer/polling.h"

#include <algorithm>

namespace smx::ptx {
namespace {

bool polls(const Operation& operation) {
  return operation.polls || operation.row().action == Action::LoadLock;
}

// Which values depend on a poll. Each space counts as one more value, which a plain store writes
// and every load reads.
std::vector<bool> find_polled_values(const Graph& graph) {
  const auto node_of = [&](Space space) {
    return graph.values.size() + static_cast<size_t>(space);
  };
  std::vector<std::vector<uint32_t>> users(node_of(Space::Constant) + 1);
  std::vector<uint32_t> pending;
  const auto flows = [&](Word from, uint32_t to) {
    if (from.is_value()) users[from.bits].push_back(to);
  };
  for (const Block& block : graph.blocks) {
    for (const Phi& phi : block.phis) {
      for (const Phi::Input& input : phi.inputs) flows(input.word, phi.out);
    }
    for (const Operation& operation : block.code) {
      const OpcodeInfo& row = operation.row();
      if (row.action == Action::Store && !operation.ordered) {
        for (const Word word : operation.in) flows(word, node_of(row.space));
      }
      for (const ValueId out : operation.out) {
        if (out == kNone) continue;
        if (polls(operation)) pending.push_back(out);
        if (row.action == Action::Load) users[node_of(row.space)].push_back(out);
        for (const Word word : operation.in) flows(word, out);
      }
    }
  }
  std::vector<bool> polled(users.size());
  while (!pending.empty()) {
    const uint32_t node = pending.back();
    pending.pop_back();
    if (!polled[node]) pending.insert(pending.end(), users[node].begin(), users[node].end());
    polled[node] = true;
  }
  return polled;
}

}  // namespace

std::vector<bool> find_polling_latches(const Graph& graph) {
  const std::vector<bool> polled = find_polled_values(graph);
  std::vector<bool> latches(graph.blocks.size());
  BlockId after_last_poll = 0;
  BlockId after_last_test = 0;
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    const Block& block = graph.blocks[id];
    if (std::ranges::any_of(block.code, polls)) after_last_poll = id + 1;
    // A shared atomic's own loop waits for no lane: its lock is given back before the branch.
    if (block.retries_lock) continue;
    if (block.condition.is_value() && polled[block.condition.bits]) after_last_test = id + 1;
    for (const BlockId next : block.successors) {
      if (next < std::min(after_last_poll, after_last_test)) latches[id] = true;
    }
  }
  return latches;
}

}  // namespace smx::ptx
