// Two passes. The first reads directives, unrolls .repeat blocks and places labels, and the second
// encodes the instructions.
#include "toolchain/assembly/assembler.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "arch/error.h"
#include "toolchain/assembly/directives.h"
#include "toolchain/assembly/instruction_parser.h"
#include "toolchain/assembly/spelling.h"

namespace smx {
namespace {

Features features_of(const Instruction& instruction) {
  using enum Feature;
  const OpcodeInfo& row = info(instruction.opcode);
  const Modifiers modifiers = instruction.modifiers;
  Features features;
  if (row.instruction_class == InstructionClass::Fp64) features.add(Doubles);
  if (instruction.opcode == Opcode::Vote) features.add(Votes);
  if (instruction.opcode == Opcode::Shfl) features.add(Shuffles);
  if (row.action == Action::LoadLock) features.add(SharedAtomics);
  if (row.action == Action::Atomic || row.action == Action::CompareSwap)
    features.add(GlobalAtomics);
  if (row.action == Action::Atomic && modifiers.get<Atomic>() == Atomic::FADD) {
    features.add(instruction.opcode == Opcode::Atom ? FloatAtomics : DoubleAtomics);
  }
  if (row.has(Modifier::Cache) && modifiers.get<Cache>() == Cache::NC) features.add(ReadOnlyLoads);
  return features;
}

constexpr size_t kMaxInstructions = size_t{1} << 19;  // As far as a branch reaches.
constexpr size_t kMaxUnrolledBytes = size_t{64} << 20;
constexpr size_t kMaxRepeatDepth = 16;

// The registers that a thread needs for this instruction.
uint32_t registers_needed(const Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  const auto end = [](uint8_t first, unsigned width) {
    return first == kZeroRegister ? 0 : first + width;
  };
  return std::max({end(in.d, row.d_width()), end(in.a, row.a_width()), end(in.b, row.b_width()),
                   end(in.c, row.c_width())});
}

class Assembler : Symbols {
 public:
  Assembler(std::string_view text, const std::string& origin) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    lines_ = split(text, "\n");
    program_.kernel.name = "kernel";
    program_.kernel.origin = origin;
    program_.kernel.origin_text = std::make_shared<std::string>(text);
  }

  Program run() && {
    try {
      lay_out();
      encode_all();
    } catch (const Error& error) {
      throw Error("{}:{}: {}", program_.kernel.origin, line_, error.what());
    }
    return std::move(program_);
  }

 private:
  // Each pass through a .repeat block is a scope of its own for labels. Scope 0 is the file.
  using Scope = uint32_t;

  struct Statement {
    Scanner text;
    uint32_t line;
    Scope scope;
  };

  struct Repeat {
    uint32_t line;
    uint32_t passes_left;
  };

  void lay_out() {
    size_t bytes = 0;
    for (line_ = 1; line_ <= lines_.size(); ++line_) {
      const std::string_view line = lines_[line_ - 1];
      if (line.substr(0, line.size() - 1).find('\r') != std::string_view::npos)
        throw Error("a line must end in LF or CRLF, not CR alone");
      bytes += line.size() + 1;
      if (bytes > kMaxUnrolledBytes)
        throw Error("the text is longer than {} MiB once unrolled", kMaxUnrolledBytes >> 20);
      read_line(Scanner(line.substr(0, line.find("//"))));
    }
    line_ = repeats_.empty() ? 1 : repeats_.back().line;
    if (!repeats_.empty()) throw Error(".repeat has no .end");
    if (statements_.empty()) throw Error("the file has no instructions");
  }

  void read_line(Scanner text) {
    Scanner ahead = text;
    std::string_view word = ahead.word();
    while (!word.empty() && ahead.accept(':')) {
      define_label(text.name("a label"));
      text = ahead;
      word = ahead.word();
    }
    if (word.starts_with('.')) {
      read_directive(word, ahead);
    } else if (!text.at_end()) {
      if (statements_.size() == kMaxInstructions)
        throw Error("more than {} instructions", kMaxInstructions);
      statements_.push_back({text, line_, scope_});
    }
  }

  void define_label(std::string_view label) {
    if (!labels_.emplace(std::pair(scope_, label), statements_.size()).second) {
      throw Error("the label {} is defined twice", quote(label));
    }
  }

  void read_directive(std::string_view directive, Scanner& text) {
    if (directive == ".repeat") {
      begin_repeat(text);
    } else if (directive == ".end") {
      end_repeat(text);
    } else if (!repeats_.empty()) {
      throw Error("{} cannot be inside .repeat", quote(directive));
    } else {
      directives_.read(directive, text, line_);
    }
  }

  void begin_repeat(Scanner& text) {
    const auto passes = static_cast<uint32_t>(parse_value(text.number(), kU32));
    text.expect_end();
    if (passes == 0 || passes > kMaxInstructions)
      throw Error(".repeat takes a count from 1 to {}", kMaxInstructions);
    if (repeats_.size() == kMaxRepeatDepth)
      throw Error(".repeat is nested more than {} deep", kMaxRepeatDepth);
    repeats_.push_back({line_, passes});
    enter_scope();
  }

  void end_repeat(Scanner& text) {
    text.expect_end();
    if (repeats_.empty()) throw Error(".end has no .repeat");
    scope_ = outer_scope_[scope_];
    if (--repeats_.back().passes_left == 0) {
      repeats_.pop_back();
    } else {
      line_ = repeats_.back().line;
      enter_scope();
    }
  }

  void enter_scope() {
    outer_scope_.push_back(scope_);
    scope_ = outer_scope_.size() - 1;
  }

  void encode_all() {
    KernelImage& kernel = program_.kernel;
    uint32_t registers = 1;
    Instruction instruction;
    for (Statement& statement : statements_) {
      line_ = statement.line;
      scope_ = statement.scope;
      instruction = parse_instruction(statement.text, *this);
      kernel.code.push_back(encode(instruction));
      kernel.features.add(features_of(instruction));
      kernel.lines.push_back({line_});
      registers = std::max(registers, registers_needed(instruction));
      if (kernel.registers != 0 && registers > kernel.registers) {
        throw Error("R{} is beyond .registers {}", registers - 1, kernel.registers);
      }
    }
    kernel.registers = std::max(kernel.registers, registers);
    const bool leaves = instruction.opcode == Opcode::Exit || instruction.opcode == Opcode::Bra;
    if (!leaves || instruction.guard != Predicate{})
      throw Error("the code must end in an unconditional EXIT or BRA");
  }

  int32_t distance_to(std::string_view label) override {
    for (Scope scope = scope_;; scope = outer_scope_[scope]) {
      if (const auto found = labels_.find({scope, label}); found != labels_.end()) {
        if (found->second == statements_.size())
          throw Error("no instruction follows the label {}", quote(label));
        return static_cast<int32_t>(found->second - program_.kernel.code.size());
      }
      if (scope == 0) throw Error("there is no label {}", quote(label));
    }
  }

  int32_t parameter_offset(std::string_view name) override {
    for (size_t i = 0; i < program_.arguments.size(); ++i) {
      if (program_.arguments[i].name == name)
        return static_cast<int32_t>(kParameterOffset + program_.kernel.parameters[i].offset);
    }
    throw Error("there is no parameter {}", quote(name));
  }

  int32_t literal_offset(uint64_t bits, ValueType type) override {
    const auto [entry, is_new] = literals_.try_emplace({bits, type.bytes});
    if (is_new) {
      std::vector<std::byte> data;
      append_value(data, bits, type);
      entry->second = append_to_bank(program_.kernel.literals, data, type);
    }
    return static_cast<int32_t>(entry->second);
  }

  Program program_;
  DirectiveReader directives_{program_};
  std::vector<std::string_view> lines_;
  uint32_t line_ = 0;
  std::vector<Statement> statements_;
  std::vector<Repeat> repeats_;
  Scope scope_ = 0;
  std::vector<Scope> outer_scope_{0};
  std::map<std::pair<Scope, std::string_view>, size_t> labels_;
  std::map<std::pair<uint64_t, unsigned>, uint32_t> literals_;
};

}  // namespace

Program assemble(std::string_view text, const std::string& origin) {
  return Assembler(text, origin).run();
}

}  // namespace smx
