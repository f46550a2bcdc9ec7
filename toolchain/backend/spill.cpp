#include "toolchain/backend/spill.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace smx::ptx {
namespace {

class Spiller {
 public:
  Spiller(Graph& graph, const Groups& groups, const std::vector<uint32_t>& homes,
          std::vector<bool>& pinned)
      : graph_(graph), groups_(groups), homes_(homes), pinned_(pinned) {}
  virtual ~Spiller() = default;

  void run() {
    for (Block& block : graph_.blocks) {
      move_phis(block.phis);
      for (const Operation& operation : std::exchange(block.code, {})) rewrite(operation);
      line_ = block.line;
      if (is_spilled(block.condition)) block.condition = reloaded(block.condition);
      block.code = std::exchange(code_, {});
    }
  }

 protected:
  virtual void move_phis(std::vector<Phi>& phis) = 0;
  virtual void load(ValueId to, Word spilled) = 0;
  virtual void store(ValueId spilled, Word from) = 0;
  virtual void copy_in_place(ValueId to, ValueId from) = 0;

  bool is_spilled(ValueId value) const {
    return value < groups_.group_of.size() && groups_.group_of[value] != kNone &&
           homes_[groups_.group_of[value]] != kNone;
  }
  bool is_spilled(Word word) const { return word.is_value() && is_spilled(word.bits); }

  void add(Operation operation) {
    operation.line = line_;
    code_.push_back(operation);
  }

  ValueId temporary(Storage storage) {
    const ValueId value = graph_.new_value(storage);
    pinned_.resize(value + 1);
    pinned_[value] = true;
    return value;
  }

  Graph& graph_;
  const Groups& groups_;
  const std::vector<uint32_t>& homes_;

 private:
  Word reloaded(Word word) {
    const ValueId value = temporary(graph_.values[word.bits]);
    load(value, word);
    return value_word(value);
  }

  void rewrite_copy(ValueId to, Word from) {
    if (!is_spilled(to)) return load(to, from);
    if (!is_spilled(from)) return store(to, from);
    if (!from.inverted && groups_.share_register(to, from.bits))
      return copy_in_place(to, from.bits);
    store(to, reloaded(from));
  }

  void rewrite(Operation operation) {
    line_ = operation.line;
    if (operation.opcode == Opcode::Mov &&
        (is_spilled(operation.out[0]) || is_spilled(operation.in[kB]))) {
      return rewrite_copy(operation.out[0], operation.in[kB]);
    }
    for (Word& word : operation.in) {
      if (is_spilled(word)) word = reloaded(word);
    }
    const auto results = operation.out;
    for (ValueId& out : operation.out) {
      if (is_spilled(out)) out = temporary(graph_.values[out]);
    }
    add(operation);
    for (unsigned i = 0; i < results.size(); ++i) {
      if (is_spilled(results[i])) store(results[i], value_word(operation.out[i]));
    }
  }

  std::vector<bool>& pinned_;
  std::vector<Operation> code_;
  SourceLine line_;
};

// Each spilled predicate has a twin in a register, which is 0 or 1.
class PredicateSpiller : public Spiller {
 public:
  using Spiller::Spiller;

 private:
  ValueId twin(ValueId predicate) {
    twins_.resize(groups_.group_of.size(), kNone);
    if (twins_[predicate] == kNone) twins_[predicate] = graph_.new_value();
    return twins_[predicate];
  }

  void move_phis(std::vector<Phi>& phis) override {
    for (Phi& phi : phis) {
      if (!is_spilled(phi.out)) continue;
      phi.out = twin(phi.out);
      for (Phi::Input& input : phi.inputs) input.word = value_word(twin(input.word.bits));
    }
  }

  void load(ValueId to, Word spilled) override {
    const IntCompare relation = spilled.inverted ? IntCompare::EQ : IntCompare::NE;
    Operation test =
        make_operation(Opcode::Isetp, with(relation), value_word(twin(spilled.bits)), imm(0));
    test.out[kPd] = to;
    add(test);
  }

  void store(ValueId spilled, Word from) override {
    if (!from.is_value()) return add(make_copy(twin(spilled), from, {}));
    Operation select = make_operation(Opcode::Sel, {}, imm(0), imm(1));
    select.in[kP] = !from;
    select.out[0] = twin(spilled);
    add(select);
  }

  void copy_in_place(ValueId to, ValueId from) override {
    const Word source = value_word(twin(from));
    add(make_copy(twin(to), source, {}));
  }

  std::vector<ValueId> twins_;
};

// A literal is not stored, but made again where it is needed.
class RegisterSpiller : public Spiller {
 public:
  RegisterSpiller(Graph& graph, const Groups& groups, const std::vector<uint32_t>& homes,
                  std::vector<bool>& pinned)
      : Spiller(graph, groups, homes, pinned),
        base_(graph.local_bytes),
        literals_(graph.values.size()) {
    std::vector<bool> merged(groups.all.size());
    for (const Block& block : graph.blocks) {
      for (const Phi& phi : block.phis) {
        if (is_spilled(phi.out)) merged[groups.group_of[phi.out]] = true;
      }
    }
    for (const Block& block : graph.blocks) {
      for (const Operation& operation : block.code) {
        const ValueId out = operation.out[0];
        if (operation.opcode != Opcode::Mov || !is_spilled(out)) continue;
        const Word from = operation.in[kB];
        if (!from.is_value() && !merged[groups.group_of[out]]) literals_[out] = from;
        if (from.is_value() && groups.share_register(out, from.bits)) {
          literals_[out] = literals_[from.bits];
        }
      }
    }
  }

 private:
  Operation access(Opcode opcode, ValueId spilled, Word data) {
    Operation operation = make_operation(opcode, {}, imm(0), data);
    const uint32_t word = homes_[groups_.group_of[spilled]] + groups_.slot_of[spilled];
    operation.immediate = static_cast<int32_t>(base_ + 4 * word);
    graph_.local_bytes = std::max(graph_.local_bytes, base_ + 4 * word + 4);
    return operation;
  }

  void move_phis(std::vector<Phi>& phis) override {
    std::erase_if(phis, [&](const Phi& phi) { return is_spilled(phi.out); });
  }

  void load(ValueId to, Word spilled) override {
    if (literals_[spilled.bits].present()) return add(make_copy(to, literals_[spilled.bits], {}));
    Operation operation = access(Opcode::Ldl, spilled.bits, {});
    operation.out[0] = to;
    add(operation);
  }

  void store(ValueId spilled, Word from) override {
    if (!from.present() || literals_[spilled].present()) return;
    if (!from.is_value() && !from.is(0)) {
      const ValueId loaded = temporary(Storage::Register);
      add(make_copy(loaded, from, {}));
      from = value_word(loaded);
    }
    add(access(Opcode::Stl, spilled, from));
  }

  void copy_in_place(ValueId /*to*/, ValueId /*from*/) override {}

  uint32_t base_;
  std::vector<Word> literals_;
};

}  // namespace

void spill_predicates(Graph& graph, const Groups& groups, const std::vector<uint32_t>& homes,
                      std::vector<bool>& pinned) {
  PredicateSpiller(graph, groups, homes, pinned).run();
}

void spill_registers(Graph& graph, const Groups& groups, const std::vector<uint32_t>& homes,
                     std::vector<bool>& pinned) {
  RegisterSpiller(graph, groups, homes, pinned).run();
}

}  // namespace smx::ptx
