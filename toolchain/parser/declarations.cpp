#include "toolchain/parser/declarations.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <utility>

#include "arch/texture.h"
#include "toolchain/parser/expressions.h"

namespace smx::ptx {
namespace {

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 40;
constexpr uint64_t kWidestVector = 16;

std::optional<Declaration::Kind> accept_space(Lexer& lexer) {
  using enum Declaration::Kind;
  static constexpr std::array<std::pair<std::string_view, Declaration::Kind>, 6> kSpaces{
      {{".reg", Register},
       {".param", Parameter},
       {".shared", Shared},
       {".local", Local},
       {".global", Global},
       {".const", Constant}}};
  for (const auto& [word, kind] : kSpaces) {
    if (lexer.accept(word)) return kind;
  }
  return std::nullopt;
}

uint32_t parse_alignment(Lexer& lexer) {
  const uint64_t alignment = parse_count(lexer, 1U << 30);
  if (!std::has_single_bit(alignment)) lexer.fail("an alignment must be a power of two");
  return alignment;
}

}  // namespace

std::optional<Type> type_named(std::string_view word) {
  if (word == ".pred") return kPredicate;
  const size_t kind =
      word.size() < 3 ? std::string_view::npos : std::string_view("busf").find(word[1]);
  unsigned bits = 0;
  if (kind == std::string_view::npos || !read_number(word.substr(2), bits, 10)) return std::nullopt;
  const Type type{static_cast<Type::Kind>(kind), bits};
  const bool exists = bits == 16 || bits == 32 || bits == 64 || (bits == 8 && !type.is_float());
  return exists ? std::optional(type) : std::nullopt;
}

std::optional<Declaration> parse_storage(Lexer& lexer) {
  const auto kind = accept_space(lexer);
  if (!kind) return std::nullopt;
  Declaration storage;
  storage.kind = *kind;
  std::optional<Type> type;
  unsigned elements = 1;
  while (lexer.at(Token::Kind::Directive)) {
    if (lexer.accept(".align")) {
      storage.alignment = parse_alignment(lexer);
    } else if (lexer.accept(".ptr")) {  // What follows describes the memory that is pointed to.
      accept_space(lexer);
      if (lexer.accept(".align")) parse_alignment(lexer);
    } else if (lexer.accept(".attribute")) {
      for (const char* word : {"(", ".managed", ")"}) lexer.expect(word);
      storage.is_managed = true;
    } else if (lexer.accept(".texref") || lexer.accept(".surfref")) {
      // A reference is a descriptor, whose address is its handle. A parameter holds a handle.
      type = kU64;
      if (*kind == Declaration::Kind::Global) elements = sizeof(TextureDescriptor) / 8;
    } else if (lexer.accept(".f16x2")) {
      type = Type{};
    } else if (lexer.accept(".b128")) {
      type = Type{Type::Kind::Bits, 64};
      elements = 2;
    } else if (lexer.accept(".v2")) {
      elements = 2;
    } else if (lexer.accept(".v4")) {
      elements = 4;
    } else {
      type = type_named(lexer.peek().text);
      if (!type) break;
      lexer.next();
    }
  }
  if (!type || (type->is_predicate() && (*kind != Declaration::Kind::Register || elements > 1))) {
    lexer.fail_expecting("a supported type");
  }
  storage.type = *type;
  storage.bytes = elements * ((type->bits + 7) / 8);
  storage.alignment = std::max<uint32_t>(storage.alignment, std::min(storage.bytes, kWidestVector));
  if (elements > 1) storage.dimensions = {elements};
  return storage;
}

Declaration parse_declarator(Lexer& lexer, const Declaration& storage) {
  Declaration declaration = storage;
  declaration.name = lexer.expect(Token::Kind::Name, "a name");
  if (storage.kind == Declaration::Kind::Register) {
    if (lexer.accept("<")) {
      declaration.range = parse_count(lexer, UINT32_MAX);
      lexer.expect(">");
    }
    return declaration;
  }
  for (size_t rank = 0; lexer.accept("["); ++rank) {
    if (rank == kMaxNesting) lexer.fail(fmt::format("more than {} dimensions", kMaxNesting));
    uint64_t size = 0;
    if (rank != 0 || lexer.peek().text != "]") {
      size = parse_count(lexer, kMaxVariableBytes / std::max<uint64_t>(declaration.bytes, 1));
    }
    lexer.expect("]");
    declaration.bytes *= size;
    declaration.dimensions.insert(declaration.dimensions.begin() + rank, size);
  }
  return declaration;
}

void skip_pragma(Lexer& lexer) {
  do {
    lexer.expect(Token::Kind::String, "a string");
  } while (lexer.accept(","));
  lexer.expect(";");
}

}  // namespace smx::ptx
