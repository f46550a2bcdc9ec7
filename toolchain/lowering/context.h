// The state of one kernel's lowering: its frames of inlined calls, and what each name stands for.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "toolchain/ir/builder.h"
#include "toolchain/parser/syntax.h"

namespace smx::ptx {

struct Symbol {
  const Declaration* declaration = nullptr;
  ValueId first = kNone;   // Registers, and parameters of calls, are a run of variables.
  uint32_t place = kNone;  // An offset in its state space, or a label's block.
  bool is_input = false;   // It is one of the routine's own parameters.

  bool is(Declaration::Kind kind) const { return declaration->kind == kind; }
  unsigned words() const { return (declaration->bytes + 3) / 4; }
  Word word(unsigned index) const { return value_word(first + index); }
  Number number() const { return {word(0), words() == 2 ? word(1) : Word{}}; }
};

// The kernel, or one inlined call.
struct Frame {
  const Routine* routine = nullptr;
  const Body* body = nullptr;
  BlockId entry = 0;  // Runs after the parameters are set, and before the first statement.
  BlockId exit = 0;
  uint32_t local_base = 0;
  std::unordered_map<uint64_t, Symbol> symbols;  // By declaration, and number within a range.
};

// PTX's carry, which unlike the machine's flag lasts across other instructions and branches.
struct CarryState {
  Word variable;  // Not zero after a carry or a borrow.
  Word flag;      // The machine's flag from the same instruction.
  bool is_borrow = false;
};

class Context {
 public:
  Context(const Module& source, const TranslateOptions& options, Graph& graph);

  const Module& module;
  Builder builder;
  CarryState carry;

  // Lowering a routine is open, then setting its parameters, then run, then close.
  void open(const Routine& routine);
  void run();
  void close();
  const Frame& frame() const { return frames_.back(); }
  bool in_kernel() const { return frames_.size() == 1; }
  Symbol& declared(uint32_t index, uint32_t number = 0);

  // Looks a name up from the current statement. Null if it is not declared.
  Symbol* find(std::string_view name);
  const Routine* find_routine(std::string_view name) const {
    return module.routine(*frame().routine->source, name);
  }
  BlockId label(std::string_view name);

  // A variable's address in its own state space.
  Number address_of(Symbol& symbol);
  // The device address of the user's constant bank.
  uint64_t constant_bank_address() const;
  // Copies the kernel's parameters to local memory, and returns where their bank would start.
  uint32_t local_parameter_bank();
  // Shared memory through which bar.red passes its result: a word for each of `barriers`.
  uint32_t reduction_scratch(unsigned barriers);

  void finish(KernelImage& image);

  // Throws Error with the place and name of the current statement.
  [[noreturn]] void fail(const std::string& message) const;

 private:
  void lay_out_parameters(const Routine& kernel);
  uint32_t allocate_local(uint64_t bytes, uint32_t alignment);
  uint32_t allocate_shared(uint64_t bytes, uint32_t alignment);
  uint32_t copy_to_local(const std::vector<Word>& words, uint32_t alignment);
  uint64_t device_address(std::string_view name) const;

  const TranslateOptions& options_;
  Graph& graph_;
  std::unordered_map<const Routine*, Body> bodies_;
  std::vector<Frame> frames_;
  std::unordered_map<const Declaration*, Symbol> statics_;  // Those that outlive a frame.
  const Statement* statement_ = nullptr;
  size_t statements_ = 0;

  std::vector<Parameter> parameters_;
  uint32_t parameter_bytes_ = 0;
  std::optional<uint32_t> local_parameters_;
  uint32_t local_top_ = 0;
  uint32_t shared_bytes_ = 0;
  uint32_t dynamic_alignment_ = 1;
  Word dynamic_shared_;  // Where dynamic shared memory starts, which is known last.
  uint32_t scratch_ = 0;
  unsigned scratch_words_ = 0;
};

}  // namespace smx::ptx
