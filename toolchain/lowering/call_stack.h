// Calls that are not inlined, and the stack in local memory that they and alloca use.
//
// A subroutine is part of the kernel's one graph. A caller pushes the variables that it needs
// afterwards and jumps to the entry with its own number, on which the return branches. So no value
// is alive across a call, and later passes see only ordinary control flow.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "toolchain/ir/builder.h"
#include "toolchain/parser/syntax.h"

namespace smx::ptx {

struct Subroutine {
  const Routine* routine = nullptr;
  uint32_t family = 0;  // Subroutines call only those of their own family.
  BlockId entry = 0;
  BlockId exit = 0;
  SourceLine line;  // Of its first call.
  // Variables that carry values in and out, and are never saved. `number` tells which call it is.
  std::vector<Word> inputs, outputs;
  Word number;
  Word caller;  // The number, kept through the subroutine's own calls.
  uint32_t frame_bytes = 0;
};

class CallStack {
 public:
  // Variables that exist already are never saved: they must be the same in every frame.
  CallStack(Builder& builder, Graph& graph);

  // The variable that holds the address of the first free byte. The stack grows upward.
  Word top() const { return top_; }
  // Takes room from the stack, a multiple of 4 bytes, and returns its address.
  Word reserve(Word bytes, uint32_t alignment);

  // Returns the words of the results. `from` is null in the kernel.
  std::vector<Word> call(const Subroutine* from, const Routine& callee, uint32_t family,
                         const std::vector<Word>& inputs);
  // Those that have been called. The list grows as their bodies are lowered.
  std::deque<Subroutine>& subroutines() { return subroutines_; }

  // Writes the calls and returns, once all code is there. Returns enough bytes of stack for any
  // chain of calls without recursion.
  uint64_t connect();
  // Assigns the stack's place, in the current block.
  void set_bounds(uint32_t begin, uint32_t end);

 private:
  struct Call {
    const Subroutine* from;
    uint32_t callee;
    BlockId before, after;
    SourceLine line;
    std::vector<ValueId> saved;
  };

  std::vector<Word> mailbox(const std::vector<Declaration>& formals);
  void find_saved_variables();
  void write_call(const Call& call, uint32_t number);
  void write_resumption(const Call& call);

  Builder& b_;
  Graph& graph_;
  Word top_, limit_;
  std::vector<bool> never_saved_;
  std::deque<Subroutine> subroutines_;
  std::map<std::pair<uint32_t, const Routine*>, uint32_t> index_;
  std::vector<Call> calls_;
};

}  // namespace smx::ptx
