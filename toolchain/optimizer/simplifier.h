// One walk through the graph that rewrites each operation, knowing those before it.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "toolchain/ir/ir.h"

namespace smx::ptx {

class Simplifier {
 public:
  Simplifier(Graph& graph, bool fuse);
  void run();

  // What a rule may ask. The definition is null for a literal or a phi.
  const Operation* definition(Word word) const;
  // The operation whose whole result is `number`, if it has this opcode.
  const Operation* definition(Number number, Opcode opcode) const;
  bool feeds_phi(Word word) const { return facts_[word.bits].feeds_phi; }
  // Whether the definition can be repeated here: it does not move into a loop by that.
  bool can_repeat(Word word) const;
  // The same, and this is its only use.
  bool can_absorb(Word word) const { return can_repeat(word) && facts_[word.bits].uses == 1; }

  // Simplifies a new operation, puts it before the current one, and returns its result.
  Number insert(Operation operation);

 private:
  struct Facts {
    const Operation* definition = nullptr;
    BlockId block = 0;
    uint32_t uses = 0;
    bool feeds_phi = false;
    Word replacement;
  };

  void substitute(Word& word) const;
  void replace(ValueId value, Word word);
  bool replace_trivial(const Phi& phi);
  bool replace_with_earlier(const Operation& operation, uint64_t hash);
  void visit(Operation operation);

  Graph& graph_;
  bool fuse_;
  BlockId block_ = 0;
  SourceLine line_;
  std::vector<Facts> facts_;
  std::deque<Operation> kept_;
  std::unordered_map<uint64_t, ValueId> computed_;  // A result of each expression, by its hash.
};

// Applies one rule, if any fits. An operation that is not needed becomes a MOV of its result.
bool rewrite(Simplifier& simplifier, Operation& operation);

// Turns an operation into another that has the same results.
inline bool become(Operation& operation, Operation other) {
  other.out = operation.out;
  other.line = operation.line;
  operation = other;
  return true;
}

inline bool become(Operation& operation, Number result) {
  if (operation.out[0] == kNone) std::swap(operation.out[0], operation.out[kPd]);
  return become(operation, make_operation(Opcode::Mov, {}, result));
}

}  // namespace smx::ptx
