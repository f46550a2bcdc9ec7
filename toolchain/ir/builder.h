// Writes operations and blocks. Integer helpers work on one word or two, as their operands have.
#pragma once

#include <functional>

#include "toolchain/ir/ir.h"

namespace smx::ptx {

class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph), current_(new_block()) {}

  SourceLine line() const { return line_; }
  void set_line(SourceLine line) { line_ = line; }
  size_t operations() const { return operations_; }  // How many it has written.

  // Blocks.
  BlockId new_block();
  BlockId current() const { return current_; }
  void enter(BlockId block);
  void jump(BlockId target);
  void branch(Word condition, BlockId if_true, BlockId if_false);
  void continue_in(BlockId block);
  void when(Word condition, const std::function<void()>& body);
  void either(Word condition, const std::function<void()>& if_true,
              const std::function<void()>& if_false);
  // Runs `body` with `index`, which must be below `count`, as a plain number.
  void switch_on(Word index, uint32_t count, const std::function<void(uint32_t)>& body);
  void trap(TrapReason reason);
  void trap_if(Word condition, TrapReason reason);
  // Runs `body` until it returns false.
  void repeat(const std::function<Word()>& body);
  void repeat_while(const std::function<Word()>& condition, const std::function<void()>& body);
  // A shared atomic: replaces what `address` holds with `update` of it, and returns the old value.
  Number update_shared(Word address, bool wide, const std::function<Number(Number)>& update);

  // Variables may be assigned many times; `build_ssa` sorts them out.
  Word variable(Storage storage = Storage::Register);
  Number variable_like(Number initial);
  void assign(Number variable, Number source);

  // Gives the operation new results. The reference lasts until the next one is added.
  Operation& add(Operation operation);
  Number emit(Opcode opcode, Modifiers modifiers, Number first, Number second = {},
              Number third = {});
  Word word(Opcode opcode, Modifiers modifiers, Number first, Number second = {},
            Number third = {});
  // The carry that the flag holds at this point of the block, if that is known.
  Word carry_in_flag() const { return carry_; }

  Number sum(Number a, Number b, Modifiers modifiers = {});
  Number difference(Number a, Number b) { return sum(a, b, with(Modifier::NegateB)); }
  Number negative(Number a) { return difference(sized_imm(a.is_wide(), 0), a); }
  Number product(Number a, Number b);
  Number logic(Logic operation, Number a, Number b);
  Number complement(Number a) { return logic(Logic::XOR, a, sized_imm(a.is_wide(), ~0ULL)); }
  Number shift_left(Number a, Word count);
  Number shift_right(Number a, Word count, bool is_signed);
  Number select(Word condition, Number if_true, Number if_false);
  Number extreme(bool maximum, Number a, Number b, bool is_signed);
  // Both take `a` as signed. The second clamps it to what an integer of `bits` can hold.
  Number clamp(Number a, Number least, Number most);
  Number saturate(Number a, unsigned bits, bool is_signed);
  // The low `bits` of a word, extended to all 32.
  Word extend(Word a, unsigned bits, bool is_signed);
  Word field(Word a, unsigned position, unsigned bits, bool is_signed);
  Word with_field(Word base, unsigned position, unsigned bits, Word value);
  Number widen(Word a, bool is_signed);
  Word special(SpecialRegister which);

  // Predicates.
  Word compare(IntCompare relation, Number a, Number b, bool is_signed = false);
  Word compare(FloatCompare relation, Number a, Number b, Modifiers modifiers = {});
  Word combine(Logic operation, Word a, Word b);
  Word ballot(Word condition);

 private:
  Graph& graph_;
  BlockId current_;
  SourceLine line_;
  Word carry_;
  size_t operations_ = 0;
};

}  // namespace smx::ptx
