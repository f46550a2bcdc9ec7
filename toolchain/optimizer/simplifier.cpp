#include "toolchain/optimizer/simplifier.h"

#include <algorithm>

#include "arch/execute.h"
#include "toolchain/optimizer/passes.h"

namespace smx::ptx {
namespace {

uint64_t hash_of(const Operation& operation) {
  uint64_t hash = static_cast<uint64_t>(operation.opcode) << 48 |
                  uint64_t{operation.modifiers.bits()} << 32 |
                  static_cast<uint32_t>(operation.immediate);
  for (const Word word : operation.in) {
    hash = (hash ^ hash >> 29 ^ word.key()) * 0x9e37'79b9'7f4a'7c15;
  }
  return hash;
}

bool same_expression(const Operation& x, const Operation& y) {
  const auto both_or_neither = [](ValueId p, ValueId q) { return (p == kNone) == (q == kNone); };
  return x.opcode == y.opcode && x.modifiers == y.modifiers && x.in == y.in &&
         x.immediate == y.immediate && x.bank == y.bank && x.fusable == y.fusable &&
         std::equal(x.out.begin(), x.out.end(), y.out.begin(), both_or_neither);
}

// Runs the operation on one lane, with the models' own arithmetic.
Number evaluate(Operation operation) {
  constexpr ValueId kResult = kP;  // The sources take the registers below it.
  std::array<Lanes, kResult + 2> registers{};
  for (unsigned slot = 0; slot < kResult; ++slot) {
    registers[slot][0] = operation.in[slot].bits;
    if (operation.in[slot].present()) operation.in[slot] = value_word(slot);
  }
  const unsigned words = operation.row().d_width();
  operation.out[words == 0 ? kPd : 0] = words == 0 ? kFirstPredicate : kResult;
  const Instruction instruction = to_instruction(operation);
  WarpState state{.registers = registers.data(), .thread_ids = registers.data()};
  executor_for(instruction)(instruction, state, 1, 0);
  if (words == 0) return imm(state.predicates[0] & 1);
  return {imm(registers[kResult][0]), words == 2 ? imm(registers[kResult + 1][0]) : Word{}};
}

bool fold_constants(Operation& operation) {
  const auto known = [](Word word) { return !word.present() || word.is_immediate(); };
  if (!std::all_of(operation.in.begin(), operation.in.end(), known) || !operation.is_pure() ||
      operation.unit() == Unit::Memory || operation.opcode == Opcode::S2r) {
    return false;
  }
  if (!operation.wide) return become(operation, evaluate(operation));
  if (operation.opcode != Opcode::Iadd) return false;  // A rule takes the product apart first.
  const auto term = [&](unsigned slot, Modifier negate) {
    return operation.has(negate) ? -operation.operand(slot).bits() : operation.operand(slot).bits();
  };
  return become(operation, imm64(term(kA, NegateA) + term(kB, NegateB)));
}

}  // namespace

Simplifier::Simplifier(Graph& graph, bool fuse)
    : graph_(graph), fuse_(fuse), facts_(graph.values.size()) {
  const auto count = [&](Word word) {
    if (word.is_value()) ++facts_[word.bits].uses;
  };
  for (const Block& block : graph.blocks) {
    for_each_source(block, count);
    for (const Phi& phi : block.phis) {
      for (const Phi::Input& input : phi.inputs) {
        count(input.word);
        if (input.word.is_value()) facts_[input.word.bits].feeds_phi = true;
      }
    }
  }
  computed_.reserve(facts_.size());
}

const Operation* Simplifier::definition(Word word) const {
  return word.is_value() ? facts_[word.bits].definition : nullptr;
}

const Operation* Simplifier::definition(Number number, Opcode opcode) const {
  const Operation* source = definition(number.low);
  return source != nullptr && source->opcode == opcode && source->result() == number ? source
                                                                                     : nullptr;
}

bool Simplifier::can_repeat(Word word) const {
  return fuse_ && graph_.blocks[facts_[word.bits].block].loop == graph_.blocks[block_].loop;
}

void Simplifier::substitute(Word& word) const {
  while (word.is_value() && facts_[word.bits].replacement.present()) {
    word = facts_[word.bits].replacement.inverted_if(word.inverted);
  }
}

void Simplifier::replace(ValueId value, Word word) {
  facts_[value].replacement = word;
  if (!word.is_value()) return;
  facts_[word.bits].uses += facts_[value].uses;
  facts_[word.bits].feeds_phi |= facts_[value].feeds_phi;
}

Number Simplifier::insert(Operation operation) {
  const unsigned words = operation.wide ? 2 : operation.row().d_width();
  for (unsigned i = 0; i < words; ++i) operation.out[i] = graph_.new_value();
  if (words == 0) operation.out[kPd] = graph_.new_value(Storage::Predicate);
  facts_.resize(graph_.values.size());
  operation.line = line_;
  Number result = words == 0 ? value_word(operation.out[kPd]) : operation.result();
  visit(operation);
  substitute(result.low);
  substitute(result.high);
  return result;
}

bool Simplifier::replace_trivial(const Phi& phi) {
  Word only;
  bool undefined = false;
  for (Phi::Input input : phi.inputs) {
    substitute(input.word);
    undefined |= !input.word.present();
    if (!input.word.present() || input.word == value_word(phi.out)) continue;
    if (only.present() && only != input.word) return false;
    only = input.word;
  }
  if (undefined && only.is_value()) return false;  // Its definition may not dominate the phi.
  replace(phi.out, only.present() ? only : imm(0));
  return true;
}

// Predicates are too few to keep from one block to another.
bool Simplifier::replace_with_earlier(const Operation& operation, uint64_t hash) {
  const auto found = computed_.find(hash);
  if (found == computed_.end()) return false;
  const Facts& earlier = facts_[found->second];
  const bool in_reach = operation.out[kPd] != kNone
                            ? earlier.block == block_
                            : graph_.blocks[earlier.block].dominates(graph_.blocks[block_]);
  if (!in_reach || !same_expression(*earlier.definition, operation)) return false;
  for (unsigned i = 0; i <= kPd; ++i) {
    if (operation.out[i] != kNone)
      replace(operation.out[i], value_word(earlier.definition->out[i]));
  }
  return true;
}

void Simplifier::visit(Operation operation) {
  for (Word& word : operation.in) substitute(word);
  if (operation.in[kGuard] == kTrue) operation.in[kGuard] = {};
  if (operation.in[kGuard] == kFalse) {
    for (const ValueId out : operation.out) {
      if (out != kNone) replace(out, imm(0));
    }
    return;
  }
  for (bool changed = true; changed && operation.opcode != Opcode::Mov;) {
    changed = fold_constants(operation) || rewrite(*this, operation);
  }
  if (operation.opcode == Opcode::Mov) {
    for (unsigned i = 0; i < 2 && operation.out[i] != kNone; ++i) {
      replace(operation.out[i], operation.in[kB + i]);
    }
    return;
  }
  if (operation.is_pure()) {
    const uint64_t hash = hash_of(operation);
    if (replace_with_earlier(operation, hash)) return;
    computed_[hash] = std::min(operation.out[0], operation.out[kPd]);
  }
  const Operation& kept = kept_.emplace_back(operation);
  for (const ValueId out : kept.out) {
    if (out == kNone) continue;
    facts_[out].definition = &kept;
    facts_[out].block = block_;
  }
}

void Simplifier::run() {
  for (block_ = 0; block_ < graph_.blocks.size(); ++block_) {
    Block& block = graph_.blocks[block_];
    std::erase_if(block.phis, [&](const Phi& phi) { return replace_trivial(phi); });
    const auto first = static_cast<ptrdiff_t>(kept_.size());
    for (const Operation& operation : block.code) {
      line_ = operation.line;
      visit(operation);
    }
    block.code.assign(kept_.begin() + first, kept_.end());
    substitute(block.condition);
  }
  for (Block& block : graph_.blocks) {
    for (Phi& phi : block.phis) {
      for (Phi::Input& input : phi.inputs) substitute(input.word);
    }
  }
}

void simplify(Graph& graph, bool fuse) {
  const DefaultFloatMode mode;
  Simplifier(graph, fuse).run();
}

}  // namespace smx::ptx
