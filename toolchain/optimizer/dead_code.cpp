// Dead code removal: marks what side effects and branches need, and sweeps the rest.
#include <algorithm>

#include "toolchain/optimizer/passes.h"

namespace smx::ptx {
namespace {

// The 32-bit opcode that gives an operation's lower word from the lower words of its sources.
Opcode narrow_form(const Operation& operation) {
  if (operation.wide) return operation.opcode;
  if (operation.opcode == Opcode::ImadWide) return Opcode::Imad;
  return operation.opcode == Opcode::Shl64 ? Opcode::Shl : Opcode::Nop;
}

Operation narrowed(Operation operation) {
  operation.opcode = narrow_form(operation);
  if (!operation.wide) operation.modifiers = {};
  operation.wide = false;
  operation.out[1] = kNone;
  for (const unsigned slot : {kA, kB, kC}) operation.in[slot + 1] = {};
  return operation;
}

class Marker {
 public:
  explicit Marker(const Graph& graph)
      : live_(graph.values.size()), operation_(live_.size()), phi_(live_.size()) {
    for (const Block& block : graph.blocks) {
      for (const Phi& phi : block.phis) phi_[phi.out] = &phi;
      for (const Operation& operation : block.code) {
        for (const ValueId out : operation.out) {
          if (out != kNone) operation_[out] = &operation;
        }
        if (operation.has_side_effect()) mark_sources(operation);
      }
      mark(block.condition);
    }
    while (!pending_.empty()) {
      const ValueId value = pending_.back();
      pending_.pop_back();
      trace(value);
    }
  }

  bool live(ValueId value) const { return value != kNone && live_[value]; }

 private:
  void mark(Word word) {
    if (!word.is_value() || live_[word.bits]) return;
    live_[word.bits] = true;
    pending_.push_back(word.bits);
  }

  void mark_sources(const Operation& operation) {
    for (const Word word : operation.in) mark(word);
  }

  void trace(ValueId value) {
    if (phi_[value] != nullptr) {
      for (const Phi::Input& input : phi_[value]->inputs) mark(input.word);
      return;
    }
    const Operation& source = *operation_[value];
    const bool lower_only = value == source.out[0] && narrow_form(source) != Opcode::Nop;
    mark_sources(lower_only ? narrowed(source) : source);
  }

  std::vector<bool> live_;
  std::vector<const Operation*> operation_;
  std::vector<const Phi*> phi_;
  std::vector<ValueId> pending_;
};

// Returns whether the operation is still needed.
bool trim_results(Operation& operation, const Marker& marker) {
  const auto words_end = operation.out.begin() + kPd;
  if (!marker.live(operation.out[kPd]) && !operation.uses_carry()) operation.out[kPd] = kNone;
  if (std::none_of(operation.out.begin(), words_end, [&](ValueId v) { return marker.live(v); })) {
    std::fill(operation.out.begin(), words_end, kNone);
    operation.polls = false;
    return marker.live(operation.out[kPd]) || operation.has_side_effect();
  }
  if (!marker.live(operation.out[1]) && narrow_form(operation) != Opcode::Nop) {
    operation = narrowed(operation);
  }
  return true;
}

}  // namespace

void remove_dead_code(Graph& graph) {
  const Marker marker(graph);
  for (Block& block : graph.blocks) {
    std::erase_if(block.phis, [&](const Phi& phi) { return !marker.live(phi.out); });
    size_t kept = 0;
    for (Operation& operation : block.code) {
      if (trim_results(operation, marker)) block.code[kept++] = operation;
    }
    block.code.resize(kept);
  }
}

}  // namespace smx::ptx
