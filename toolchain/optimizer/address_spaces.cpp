// Follows the upper word of each generic pointer back to the window that it came from.
#include "toolchain/optimizer/passes.h"

namespace smx::ptx {
namespace {

// What a word may be, as a set. Plain is an integer, or the upper word of a global address.
using Origins = uint8_t;
constexpr Origins kPlain = 1, kShared = 2, kLocal = 4, kAnything = kPlain | kShared | kLocal;

// Past this, pointers that pass around loops are left to the test at run time.
constexpr unsigned kMaxOriginSweeps = 16;

Origins of_literal(Word word) {
  return word.is(kSharedWindow) ? kShared : word.is(kLocalWindow) ? kLocal : kPlain;
}

// An integer added to a pointer leaves it in its space.
Origins of_sum(Origins x, Origins y) { return ((x | y) & ~kPlain) | (x & y & kPlain); }

class Inference {
 public:
  explicit Inference(const Graph& graph) : origins_(graph.values.size(), 0) {
    for (const Block& block : graph.blocks) {  // Memory can hold only what this kernel makes.
      for (const Phi& phi : block.phis) {
        for (const Phi::Input& input : phi.inputs) unknown_ |= of_literal(input.word);
      }
      for (const Operation& operation : block.code) {
        for (unsigned slot = 0; slot < kP; ++slot) {
          if (slot != kB || !operation.tests_window) unknown_ |= of_literal(operation.in[slot]);
        }
      }
    }
    for (unsigned sweep = 0; changed_; ++sweep) {
      if (sweep == kMaxOriginSweeps) origins_.assign(origins_.size(), kAnything);
      changed_ = false;
      for (const Block& block : graph.blocks) visit(block);
    }
  }

  Origins of(Word word) const { return word.is_value() ? origins_[word.bits] : of_literal(word); }

 private:
  void include(ValueId value, Origins origins) {
    changed_ |= (origins & ~origins_[value]) != 0;
    origins_[value] |= origins;
  }

  Origins of_result(const Operation& operation, unsigned word) const {
    const auto source = [&](unsigned slot) { return of(operation.in[slot + word]); };
    switch (operation.opcode) {
      case Opcode::Sel:
        return source(kA) | source(kB);
      case Opcode::Iadd:
        if (!operation.has(NegateB)) return of_sum(source(kA), source(kB));
        return source(kB) == kPlain || source(kB) == 0 ? source(kA) : unknown_;
      case Opcode::Imad:
      case Opcode::ImadWide:
        return word == 1 ? source(kC) : unknown_;
      case Opcode::Shl64:
        return operation.in[kB].is_immediate() && operation.in[kB].bits - 1 < 31 ? kPlain
                                                                                 : unknown_;
      case Opcode::Shr:
        return operation.in[kB].is(31) ? kPlain : unknown_;
      case Opcode::Ldc:
      case Opcode::Ldc64:
        return kPlain;
      default:
        return unknown_;
    }
  }

  void visit(const Block& block) {
    for (const Phi& phi : block.phis) {
      for (const Phi::Input& input : phi.inputs) {
        if (input.word.present()) include(phi.out, of(input.word));
      }
    }
    for (const Operation& operation : block.code) {
      for (unsigned word = 0; word < kPd && operation.out[word] != kNone; ++word) {
        include(operation.out[word], of_result(operation, word));
      }
    }
  }

  std::vector<Origins> origins_;
  Origins unknown_ = kPlain;
  bool changed_ = true;
};

}  // namespace

void infer_address_spaces(Graph& graph) {
  const Inference inference(graph);
  for (Block& block : graph.blocks) {
    for (Operation& test : block.code) {
      if (!test.tests_window) continue;
      const Origins origins = inference.of(test.in[kA]);
      const Origins window = of_literal(test.in[kB]);
      if (origins != window && (origins & window) != 0) continue;
      test = make_copy(test.out[kPd], origins == window ? kTrue : kFalse, test.line);
    }
  }
}

}  // namespace smx::ptx
