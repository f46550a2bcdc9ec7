// PTX as the parser leaves it. Every string_view points into a Source::text.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "arch/kernel.h"
#include "toolchain/parser/lexer.h"
#include "toolchain/ptx_module.h"

namespace smx::ptx {

// How deep braces, brackets, expressions and inlined calls may nest.
constexpr unsigned kMaxNesting = 128;

struct Type {
  enum class Kind : uint8_t { Bits, Unsigned, Signed, Float, Predicate };
  Kind kind = Kind::Bits;
  unsigned bits = 32;

  bool is_signed() const { return kind == Kind::Signed; }
  bool is_float() const { return kind == Kind::Float; }
  bool is_predicate() const { return kind == Kind::Predicate; }
  bool is_wide() const { return bits == 64; }
  bool operator==(const Type&) const = default;
};

constexpr Type kU32{Type::Kind::Unsigned, 32}, kS32{Type::Kind::Signed, 32};
constexpr Type kU64{Type::Kind::Unsigned, 64}, kF32{Type::Kind::Float, 32};
constexpr Type kPredicate{Type::Kind::Predicate, 1};

// The type that a word such as ".u32" names.
std::optional<Type> type_named(std::string_view word);

struct Literal {
  enum class Kind : uint8_t { Integer, Single, Double };
  Kind kind = Kind::Integer;
  uint64_t bits = 0;

  // Its bits as a value of `type`, if it can be one.
  std::optional<uint64_t> as(Type type) const;
};

struct Declaration {
  enum class Kind : uint8_t {
    Register,
    Parameter,
    Shared,
    Local,
    Global,
    Constant,
    Label,
    LabelList,
    CallTargets  // What an indirect call may reach: a prototype, or a list of functions.
  };
  Kind kind = Kind::Register;
  std::string_view name;
  Type type;
  uint64_t bytes = 0;
  uint32_t alignment = 1;
  uint32_t range = 0;                // %r<5> declares %r0 to %r4.
  uint32_t bank_offset = 0;          // Of a constant.
  std::optional<uint32_t> variable;  // Its place in Module::variables.
  bool is_extern = false;
  bool is_managed = false;
  // Of an array or a vector. The first is 0 if it was left out. A .b128 is two .b64.
  std::vector<uint64_t> dimensions;
  std::vector<std::string_view> labels;

  // The 32-bit variables that hold it. Each element of a vector register starts a new one.
  uint64_t words() const {
    const uint64_t elements = kind == Kind::Register && !dimensions.empty() ? dimensions[0] : 1;
    return elements * ((bytes / elements + 3) / 4);
  }
};

struct Argument {
  enum class Kind : uint8_t {
    Name,     // With `literal` as an offset, or with an array's index in `items`.
    Literal,  //
    Address,  // [items]
    List,     // {items} or (items)
    Pair      // item|item
  };
  Kind kind = Kind::Name;
  bool inverted = false;  // By '!'.
  bool negated = false;   // By '-', which only vmad allows before a name.
  std::string_view name;
  std::string_view component;  // The ".x" of %tid.x.
  Literal literal;
  std::vector<Argument> items;
};

// An instruction, or a label if `is_label`.
struct Statement {
  std::string_view name;
  bool is_label = false;
  uint32_t scope = 0;
  SourceLine line;
  std::optional<Argument> guard;
  std::vector<std::string_view> modifiers;
  std::vector<Argument> arguments;
};

// The operands of a call, of which only the target is always there.
struct CallOperands {
  std::span<const Argument> results;
  const Argument* target = nullptr;  // Null if they are malformed.
  std::span<const Argument> inputs;
  bool is_indirect = false;  // A prototype or a list of functions comes last.

  explicit CallOperands(const Statement& call);
};

struct Body {
  struct Scope {
    uint32_t parent = 0;
    std::unordered_map<std::string_view, uint32_t> names;   // Indices into `declarations`.
    std::unordered_map<std::string_view, uint32_t> ranges;  // The same, by a range's prefix.
  };
  std::vector<Declaration> declarations;  // The routine's parameters, then its results, come first.
  std::vector<Scope> scopes;              // The outermost comes first.
  std::vector<Statement> statements;
};

// What a name at a source's top level stands for.
struct Entity {
  bool is_routine = false;
  uint32_t index = 0;  // In Module::routines or Module::declarations.
};

struct Source : PtxSource {
  std::unordered_map<std::string_view, Entity> names;
  std::unordered_map<uint64_t, uint32_t> file_index;  // By the number in .file.
};

// A kernel or a function.
struct Routine {
  const Source* source = nullptr;
  std::string linked_name;
  std::string_view name;
  bool is_kernel = false;
  bool address_is_taken = false;
  uint32_t line = 0;
  std::vector<Declaration> parameters;
  std::vector<Declaration> results;
  std::optional<TextPosition> body;
  std::string_view unsupported;  // A directive that stops it from being translated.
  uint32_t max_threads = 0;
  uint32_t min_blocks = 1;
  uint32_t max_registers = 0;
};

// One or more sources, linked.
struct Module {
  std::deque<Source> sources;
  unsigned target = 0;
  std::vector<Routine> routines;
  std::vector<Declaration> declarations;
  std::map<std::string, uint32_t, std::less<>> kernels;  // By linked name.
  std::vector<ModuleVariable> variables;
  uint32_t constant_bytes = 0;
  std::vector<std::string> files;

  // Null if the source has no such thing at its top level.
  const Routine* routine(const Source& source, std::string_view name) const;
  const Declaration* declaration(const Source& source, std::string_view name) const;

  // Each kernel has its own copy of a function, which thus has no address. This stands for one.
  uint64_t address_of(const Routine& function) const {
    return 8 * static_cast<uint64_t>(&function - routines.data() + 1);
  }
  const Routine* routine_at(uint64_t address) const {
    const uint64_t index = address / 8 - 1;
    return address % 8 == 0 && index < routines.size() ? &routines[index] : nullptr;
  }
};

constexpr uint64_t round_up(uint64_t value, uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

// Whether a file is a header of the CUDA Toolkit, wherever that lies, of the system, or our own.
bool is_library(std::string_view path);

// Fills in a module from its sources, and only notes where each body starts.
void parse_module(Module& module);
Body parse_body(const Module& module, const Routine& routine);

}  // namespace smx::ptx
