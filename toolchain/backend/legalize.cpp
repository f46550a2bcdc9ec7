// Makes each operand one that the instruction formats can hold (arch/isa.h).
#include <cstring>
#include <map>
#include <unordered_map>
#include <utility>

#include "toolchain/backend/backend.h"

namespace smx::ptx {
namespace {

// A literal in a register is used again this many operations later, and no further.
constexpr size_t kReuseDistance = 48;
// How many such registers may be set up before a loop.
constexpr size_t kMaxHoisted = 8;

bool is_constant_group(Number x) {
  return x.low.is_constant() &&
         (!x.is_wide() ||
          (x.low.bits % 8 == 0 && x.high == constant_word(x.low.bank, x.low.bits + 4)));
}

bool fits_in_place(const Operation& operation, Number b) {
  if (operation.row().has(Operand::B1)) return fits_immediate(static_cast<int32_t>(b.low.bits));
  return fits_float_immediate(b.top().bits) && (!b.is_wide() || b.low.is(0));
}

class Legalizer {
 public:
  explicit Legalizer(Graph& graph) : graph_(graph), hoisted_(graph.blocks.size()) {}

  std::vector<std::byte> run() {
    for (block_ = 0; block_ < graph_.blocks.size(); ++block_) {
      recent_.clear();
      for (Operation operation : std::exchange(graph_.blocks[block_].code, {})) {
        if (operation.opcode == Opcode::Nop && !operation.ordered) continue;
        line_ = operation.line;
        if (!operation.meets && operation.opcode != Opcode::Mov) legalize(operation);
        graph_.blocks[block_].code.push_back(operation);
      }
    }
    return std::move(literals_);
  }

 private:
  Word load(Word literal, BlockId block) {
    const ValueId value = graph_.new_value();
    graph_.blocks[block].code.push_back(make_copy(value, literal, line_));
    return value_word(value);
  }

  Word in_register(Word word) {
    if (!word.present() || word.is_value()) return word;
    const Block& block = graph_.blocks[block_];
    if (block.loop != kNone && graph_.blocks[block.loop].dominates(block)) {
      std::unordered_map<uint64_t, Word>& hoisted = hoisted_[block.loop];
      if (hoisted.size() < kMaxHoisted && !hoisted.contains(word.key())) {
        hoisted[word.key()] = load(word, graph_.blocks[block.loop].dominator);
      }
      if (hoisted.contains(word.key())) return hoisted[word.key()];
    }
    auto& [value, last_use] = recent_[word.key()];
    if (!value.present() || block.code.size() > last_use + kReuseDistance)
      value = load(word, block_);
    last_use = block.code.size();
    return value;
  }

  // All zeros are RZ.
  void need_registers(Operation& operation, unsigned slot, unsigned words) {
    bool zero = true;
    for (unsigned i = slot; i < slot + words; ++i) zero &= operation.in[i].is(0);
    for (unsigned i = slot; i < slot + words && !zero; ++i) {
      operation.in[i] = in_register(operation.in[i]);
    }
  }

  // The same number in the literal bank, if there is room for it.
  Number in_bank(Number x) {
    if (!x.is_immediate() || x.is(0)) return x;
    const size_t bytes = x.is_wide() ? 8 : 4;
    const std::pair key{x.bits(), bytes};
    if (!offsets_.contains(key)) {
      const size_t offset = (literals_.size() + bytes - 1) / bytes * bytes;
      if (offset + bytes > kConstantBankBytes) return x;
      literals_.resize(offset + bytes);
      std::memcpy(&literals_[offset], &key.first, bytes);
      offsets_[key] = offset;
    }
    const uint32_t offset = offsets_[key];
    return {constant_word(kLiteralBank, offset),
            x.is_wide() ? constant_word(kLiteralBank, offset + 4) : Word{}};
  }

  // Returns whether the operand is now a constant.
  bool allow_constant(Operation& operation, unsigned slot, unsigned words) {
    const Number x = in_bank({operation.in[slot], words == 2 ? operation.in[slot + 1] : Word{}});
    if (!is_constant_group(x)) {
      need_registers(operation, slot, words);
      return false;
    }
    operation.in[slot] = x.low;
    if (words == 2) operation.in[slot + 1] = x.high;
    return true;
  }

  void legalize_b(Operation& operation, unsigned slot, unsigned words) {
    const Number b{operation.in[slot], words == 2 ? operation.in[slot + 1] : Word{}};
    if (!b.is_immediate() || !fits_in_place(operation, b)) allow_constant(operation, slot, words);
  }

  void legalize(Operation& operation) {
    if (operation.operand(kB).is(0) && operation.width(kA) != 0 && !operation.in[kA].is_value()) {
      commute(operation);
    }
    if (operation.wide) {  // Its halves will be instructions of their own.
      for (const unsigned half : {0, 1}) {
        need_registers(operation, kA + half, 1);
        legalize_b(operation, kB + half, 1);
      }
      return;
    }
    need_registers(operation, kA, operation.width(kA));
    if (operation.width(kB) == 0) return need_registers(operation, kC, operation.width(kC));
    if (operation.width(kC) != 0 && allow_constant(operation, kC, operation.width(kC))) {
      return need_registers(operation, kB, operation.width(kB));
    }
    legalize_b(operation, kB, operation.width(kB));
  }

  Graph& graph_;
  BlockId block_ = 0;
  SourceLine line_;
  std::unordered_map<uint64_t, std::pair<Word, size_t>> recent_;  // In this block.
  std::vector<std::unordered_map<uint64_t, Word>> hoisted_;       // By loop header.
  std::vector<std::byte> literals_;
  std::map<std::pair<uint64_t, size_t>, uint32_t> offsets_;
};

}  // namespace

std::vector<std::byte> legalize(Graph& graph) { return Legalizer(graph).run(); }

void split_wide_adds(Graph& graph) {
  for (Block& block : graph.blocks) {
    for (const Operation& operation : std::exchange(block.code, {})) {
      if (!operation.wide) {
        block.code.push_back(operation);
        continue;
      }
      const ValueId carry = graph.new_value(Storage::Carry);
      for (const unsigned i : {0, 1}) {
        Operation half =
            make_operation(Opcode::Iadd, with(operation.modifiers, i == 0 ? CarryOut : CarryIn),
                           operation.in[kA + i], operation.in[kB + i]);
        half.line = operation.line;
        half.out[0] = operation.out[i];
        half.out[kPd] = i == 0 ? carry : kNone;
        half.in[kQ] = i == 0 ? Word{} : value_word(carry);
        block.code.push_back(half);
      }
    }
  }
}

}  // namespace smx::ptx
