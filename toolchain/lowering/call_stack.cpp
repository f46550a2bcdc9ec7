#include "toolchain/lowering/call_stack.h"

#include <algorithm>
#include <utility>

#include "arch/error.h"
#include "toolchain/lowering/lowering.h"

namespace smx::ptx {

CallStack::CallStack(Builder& builder, Graph& graph)
    : b_(builder),
      graph_(graph),
      top_(builder.variable()),
      limit_(builder.variable()),
      never_saved_(graph.values.size(), true) {}

Word CallStack::reserve(Word bytes, uint32_t alignment) {
  const Word start = b_.variable_like(top_).low;
  if (alignment > 4) {
    b_.assign(start, b_.logic(Logic::AND, b_.sum(start, imm(alignment - 1)), imm(-alignment)));
  }
  b_.assign(top_, b_.sum(start, bytes));
  b_.trap_if(b_.compare(IntCompare::GT, top_, limit_), TrapReason::StackOverflow);
  return start;
}

std::vector<Word> CallStack::mailbox(const std::vector<Declaration>& formals) {
  std::vector<Word> words;
  for (const Declaration& formal : formals) {
    for (unsigned i = 0; i < formal.words(); ++i) {
      words.push_back(
          b_.variable(formal.type.is_predicate() ? Storage::Predicate : Storage::Register));
    }
  }
  return words;
}

std::vector<Word> CallStack::call(const Subroutine* from, const Routine& callee, uint32_t family,
                                  const std::vector<Word>& inputs) {
  const auto [entry, is_new] = index_.try_emplace({family, &callee}, subroutines_.size());
  if (is_new) {
    Subroutine& made = subroutines_.emplace_back();
    made.routine = &callee;
    made.family = family;
    made.entry = b_.new_block();
    made.exit = b_.new_block();
    made.line = b_.line();
    made.caller = b_.variable();
    never_saved_.resize(graph_.values.size(), false);
    made.number = b_.variable();
    made.inputs = mailbox(callee.parameters);
    made.outputs = mailbox(callee.results);
    never_saved_.resize(graph_.values.size(), true);
  }
  const Subroutine& subroutine = subroutines_[entry->second];
  for (size_t i = 0; i < inputs.size(); ++i) b_.assign(subroutine.inputs[i], inputs[i]);
  // Until `connect`, the call falls through, which shows what is alive across it.
  const BlockId before = b_.current();
  b_.continue_in(b_.new_block());
  calls_.push_back({from, entry->second, before, b_.current(), b_.line(), {}});
  return subroutine.outputs;
}

// Walks back from the reads of each variable to its assignments, and notes the calls on the way.
void CallStack::find_saved_variables() {
  const std::vector<Block>& blocks = graph_.blocks;
  never_saved_.resize(graph_.values.size(), false);
  std::vector<std::vector<BlockId>> predecessors(blocks.size());
  std::vector<std::vector<BlockId>> reads(graph_.values.size()), writes(graph_.values.size());
  for (BlockId id = 0; id < blocks.size(); ++id) {
    const auto is_noted = [&](const std::vector<BlockId>& list) {
      return !list.empty() && list.back() == id;
    };
    const auto read = [&](Word word) {
      if (!word.is_value() || never_saved_[word.bits]) return;
      if (!is_noted(writes[word.bits]) && !is_noted(reads[word.bits]))
        reads[word.bits].push_back(id);
    };
    for (const Operation& operation : blocks[id].code) {
      for (const Word word : operation.in) read(word);
      for (const ValueId out : operation.out) {
        if (out != kNone && !is_noted(writes[out])) writes[out].push_back(id);
      }
    }
    read(blocks[id].condition);
    for (const BlockId next : blocks[id].successors) predecessors[next].push_back(id);
  }

  std::vector<Call*> resumed_at(blocks.size());
  for (Call& call : calls_) resumed_at[call.after] = &call;
  std::vector<ValueId> assigns(blocks.size(), kNone), visited(blocks.size(), kNone);
  size_t saves = 0;
  for (ValueId variable = 0; variable < reads.size(); ++variable) {
    for (const BlockId id : writes[variable]) assigns[id] = variable;
    for (std::vector<BlockId>& pending = reads[variable]; !pending.empty();) {
      const BlockId id = pending.back();
      pending.pop_back();
      if (std::exchange(visited[id], variable) == variable) continue;
      if (resumed_at[id] != nullptr) {
        resumed_at[id]->saved.push_back(variable);
        if (++saves > kMaxOperations) throw Error("its calls save over {} values", kMaxOperations);
      }
      for (const BlockId before : predecessors[id]) {
        if (assigns[before] != variable) pending.push_back(before);
      }
    }
  }
}

void CallStack::write_call(const Call& call, uint32_t number) {
  b_.enter(call.before);
  const Word start = call.saved.empty() ? top_ : reserve(imm(4 * call.saved.size()), 4);
  for (size_t i = 0; i < call.saved.size(); ++i) {
    Word word = value_word(call.saved[i]);
    if (graph_.values[word.bits] == Storage::Predicate) word = b_.select(word, imm(1), imm(0)).low;
    b_.add(make_operation(Opcode::Stl, {}, b_.sum(start, imm(4 * i)), word));
  }
  b_.assign(subroutines_[call.callee].number, imm(number));
  b_.jump(subroutines_[call.callee].entry);
  graph_.blocks[b_.current()].calls = true;
}

void CallStack::write_resumption(const Call& call) {
  b_.assign(top_, b_.difference(top_, imm(4 * call.saved.size())));
  for (size_t i = 0; i < call.saved.size(); ++i) {
    Word word = b_.word(Opcode::Ldl, {}, b_.sum(top_, imm(4 * i)));
    if (graph_.values[call.saved[i]] == Storage::Predicate) {
      word = b_.compare(IntCompare::NE, word, imm(0));
    }
    b_.assign(value_word(call.saved[i]), word);
  }
  b_.jump(call.after);
  b_.enter(b_.new_block());
}

uint64_t CallStack::connect() {
  if (calls_.empty()) return 0;
  for (const Subroutine& subroutine : subroutines_) {  // Its return will read this.
    b_.enter(subroutine.exit);
    b_.assign(subroutine.number, subroutine.caller);
  }
  find_saved_variables();

  std::vector<std::vector<const Call*>> callers(subroutines_.size());
  std::map<const Routine*, uint64_t> needs;  // Null is the kernel.
  for (const Subroutine& subroutine : subroutines_)
    needs[subroutine.routine] = subroutine.frame_bytes;
  for (const Call& call : calls_) {
    b_.set_line(call.line);
    write_call(call, callers[call.callee].size());
    callers[call.callee].push_back(&call);
    const bool nested = call.from != nullptr;
    uint64_t& need = needs[nested ? call.from->routine : nullptr];
    need = std::max<uint64_t>(need, (nested ? call.from->frame_bytes : 0) + 4 * call.saved.size());
  }
  for (size_t i = 0; i < subroutines_.size(); ++i) {
    b_.enter(subroutines_[i].exit);
    b_.switch_on(subroutines_[i].number, callers[i].size(), [&](uint32_t number) {
      b_.set_line(callers[i][number]->line);
      write_resumption(*callers[i][number]);
    });
  }
  uint64_t total = 0;
  for (const auto& [routine, bytes] : needs) total += bytes;
  return total;
}

void CallStack::set_bounds(uint32_t begin, uint32_t end) {
  b_.assign(top_, imm(begin));
  b_.assign(limit_, imm(end));
}

}  // namespace smx::ptx
