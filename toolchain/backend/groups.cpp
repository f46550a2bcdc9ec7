#include "toolchain/backend/groups.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace smx::ptx {
namespace {

using Lives = std::vector<Group::Life>;

auto first_ending_after(auto& lives, uint32_t position) {
  return std::partition_point(lives.begin(), lives.end(), [&](const Group::Life& life) {
    return life.interval.end <= position;
  });
}

bool clash(const Lives& many, const Lives& few) {
  for (const Group::Life& life : few) {
    for (auto other = first_ending_after(many, life.interval.begin);
         other != many.end() && other->interval.begin < life.interval.end; ++other) {
      if (other->contents != life.contents) return true;
    }
  }
  return false;
}

void add_life(Lives& lives, Group::Life life) {
  const auto first = first_ending_after(lives, life.interval.begin);
  auto last = first;
  for (; last != lives.end() && last->interval.begin < life.interval.end; ++last) {
    life.interval = {std::min(life.interval.begin, last->interval.begin),
                     std::max(life.interval.end, last->interval.end)};
  }
  if (first == last) {
    lives.insert(first, life);
  } else {
    *first = life;
    lives.erase(first + 1, last);
  }
}

void isolate_phis(Graph& graph) {
  // A copy from a phi's result goes first: a later one may overwrite that result.
  std::vector<bool> from_phi(graph.values.size());
  for (const Block& block : graph.blocks) {
    for (const Phi& phi : block.phis) from_phi[phi.out] = true;
  }
  const auto copy_inputs = [&](bool early) {
    for (Block& block : graph.blocks) {
      for (Phi& phi : block.phis) {
        for (Phi::Input& input : phi.inputs) {
          const bool is_value = input.word.is_value();
          if (is_value && input.word.bits >= from_phi.size()) continue;  // Copied already.
          if (early && !(is_value && from_phi[input.word.bits])) continue;
          Block& source = graph.blocks[input.from];
          const ValueId copy = graph.new_value(graph.values[phi.out]);
          source.code.push_back(make_copy(copy, input.word, source.line));
          input.word = value_word(copy);
        }
      }
    }
  };
  copy_inputs(true);
  copy_inputs(false);
  for (Block& block : graph.blocks) {
    std::vector<Operation> copies;
    const SourceLine line = block.code.empty() ? block.line : block.code.front().line;
    for (Phi& phi : block.phis) {
      const ValueId merged = graph.new_value(graph.values[phi.out]);
      copies.push_back(make_copy(std::exchange(phi.out, merged), value_word(merged), line));
    }
    block.code.insert(block.code.begin(), copies.begin(), copies.end());
  }
}

void isolate_wide_sources(Graph& graph) {
  std::vector<ValueId> second_word(graph.values.size(), kNone);  // Of each pair in a result.
  for (Block& block : graph.blocks) {
    for (Operation operation : std::exchange(block.code, {})) {
      for (const unsigned slot : {kA, kB, kC}) {
        const unsigned width = operation.width(slot);
        if (width < 2 || !operation.in[slot].is_value()) continue;
        if (width == 2 && second_word[operation.in[slot].bits] == operation.in[slot + 1].bits)
          continue;
        for (unsigned i = slot; i < slot + width; ++i) {
          block.code.push_back(make_copy(graph.new_value(), operation.in[i], operation.line));
          operation.in[i] = value_word(block.code.back().out[0]);
        }
      }
      for (const unsigned i : {0, 2}) {
        if (operation.out[i] != kNone) second_word[operation.out[i]] = operation.out[i + 1];
      }
      block.code.push_back(operation);
    }
  }
}

}  // namespace

void isolate_constraints(Graph& graph) {
  isolate_wide_sources(graph);
  isolate_phis(graph);
}

float frequency(const Block& block) {
  return std::ldexp(1.0F, 3 * static_cast<int>(std::min(block.loop_depth, 8U)));
}

Groups::Groups(const Graph& graph, const Liveness& liveness, Storage storage)
    : group_of(graph.values.size(), kNone), slot_of(group_of.size()), contents(group_of.size()) {
  struct Copy {
    uint32_t depth;
    ValueId to, from;
  };
  std::vector<Copy> copies;
  std::iota(contents.begin(), contents.end(), 0);
  for (const Block& block : graph.blocks) {
    for (const Operation& operation : block.code) {
      const Word from = operation.in[kB];
      if (operation.opcode != Opcode::Mov || !from.is_value() || from.inverted) continue;
      if (graph.values[from.bits] != storage) continue;
      contents[operation.out[0]] = contents[from.bits];
      copies.push_back({block.loop_depth, operation.out[0], from.bits});
    }
  }
  for (ValueId value = 0; value < graph.values.size(); ++value) {
    if (graph.values[value] != storage || liveness.intervals(value).empty()) continue;
    group_of[value] = all.size();
    Group& group = all.emplace_back();
    group.members = {value};
    for (const Interval interval : liveness.intervals(value)) {
      group.slots[0].push_back({interval, contents[value]});
    }
  }

  for (const Block& block : graph.blocks) {
    for (const Phi& phi : block.phis) {
      if (graph.values[phi.out] != storage) continue;
      for (const Phi::Input& input : phi.inputs) {
        absorb(group_of[phi.out], group_of[input.word.bits], 0);
      }
    }
    if (storage != Storage::Register) continue;
    for (const Operation& operation : block.code) {
      for (const unsigned slot : {kA, kB, kC}) {
        const Word* in = &operation.in[slot];
        if (!in[0].is_value() || !in[1].is_value()) continue;
        bind_words({in[0].bits, in[1].bits, in[2].bits, in[3].bits}, operation.width(slot));
      }
      const auto& out = operation.out;
      if (out[1] != kNone) bind_words({out[0], out[1], out[2], out[3]}, operation.row().d_width());
    }
  }
  std::stable_sort(copies.begin(), copies.end(),
                   [](const Copy& x, const Copy& y) { return x.depth > y.depth; });
  for (const Copy& copy : copies) coalesce(copy.to, copy.from);
}

void Groups::bind_words(const std::array<ValueId, 4>& words, unsigned width) {
  const uint32_t group = group_of[words[0]];
  if (all[group].width > 1) return;  // They are a result, and were bound there.
  all[group].width = width;
  for (unsigned i = 1; i < width; ++i) absorb(group, group_of[words[i]], i);
}

void Groups::coalesce(ValueId x, ValueId y) {
  const auto bulk = [&](ValueId value) {
    return std::pair{all[group_of[value]].width, all[group_of[value]].members.size()};
  };
  if (bulk(x) < bulk(y)) std::swap(x, y);
  const Group& into = all[group_of[x]];
  const Group& from = all[group_of[y]];
  if (&into == &from || slot_of[x] % from.width != slot_of[y]) return;
  const unsigned offset = slot_of[x] - slot_of[y];
  for (unsigned slot = 0; slot < from.width; ++slot) {
    if (clash(into.slots[offset + slot], from.slots[slot])) return;
  }
  absorb(group_of[x], group_of[y], offset);
}

void Groups::absorb(uint32_t into, uint32_t from, unsigned offset) {
  const Group taken = std::exchange(all[from], {});
  for (unsigned slot = 0; slot < taken.width; ++slot) {
    for (const Group::Life& life : taken.slots[slot])
      add_life(all[into].slots[offset + slot], life);
  }
  for (const ValueId value : taken.members) {
    group_of[value] = into;
    slot_of[value] += offset;
    all[into].members.push_back(value);
  }
}

}  // namespace smx::ptx
