#include "toolchain/parser/declarations.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "arch/execute.h"

namespace smx::ptx {
namespace {

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 40;

template <typename Number, typename... Base>
bool read_number(std::string_view digits, Number& number, Base... base) {
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, number, base...);
  return result.ec == std::errc() && result.ptr == end;
}

std::optional<Literal> to_literal(std::string_view text) {
  Literal literal;
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : ' ';
  bool valid = false;
  if (prefix == 'f' || prefix == 'd') {
    literal.kind = prefix == 'f' ? Literal::Kind::Single : Literal::Kind::Double;
    valid =
        text.size() == (prefix == 'f' ? 10 : 18) && read_number(text.substr(2), literal.bits, 16);
  } else if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    const DefaultFloatMode mode;
    double value = 0;
    valid = read_number(text, value);
    literal = {Literal::Kind::Double, std::bit_cast<uint64_t>(value)};
  } else {
    if (text.ends_with('U')) text.remove_suffix(1);
    valid = prefix == 'x' || prefix == 'b'
                ? read_number(text.substr(2), literal.bits, prefix == 'x' ? 16 : 2)
                : read_number(text, literal.bits, text[0] == '0' ? 8 : 10);
  }
  return valid ? std::optional(literal) : std::nullopt;
}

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

std::optional<uint64_t> Literal::as(Type type) const {
  if (kind == Kind::Integer) {
    if (type.is_float() && bits != 0) return std::nullopt;
    return type.is_predicate() ? static_cast<uint64_t>(bits != 0) : bits;
  }
  if ((!type.is_float() && type.kind != Type::Kind::Bits) || type.bits < 32) return std::nullopt;
  if (type.is_wide() == (kind == Kind::Double)) return bits;
  const DefaultFloatMode mode;
  if (type.is_wide()) {
    return std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
  }
  return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
}

Literal parse_literal(Lexer& lexer) {
  const bool negative = lexer.accept("-");
  if (!lexer.at(Token::Kind::Number)) lexer.fail_expecting("a number");
  std::optional<Literal> literal = to_literal(lexer.peek().text);
  if (!literal) lexer.fail_expecting("a number of at most 64 bits");
  lexer.next();
  if (!negative) return *literal;
  if (literal->kind == Literal::Kind::Integer) return {literal->kind, -literal->bits};
  const unsigned sign = literal->kind == Literal::Kind::Single ? 31 : 63;
  return {literal->kind, literal->bits ^ uint64_t{1} << sign};
}

uint64_t parse_count(Lexer& lexer, uint64_t maximum) {
  const auto literal = lexer.at(Token::Kind::Number) ? to_literal(lexer.peek().text) : std::nullopt;
  if (!literal || literal->kind != Literal::Kind::Integer || literal->bits > maximum) {
    lexer.fail_expecting(fmt::format("a whole number up to {}", maximum));
  }
  lexer.next();
  return literal->bits;
}

uint64_t parse_offset(Lexer& lexer) {
  uint64_t offset = 0;
  while (lexer.accept("+") || lexer.peek().text == "-") {
    const Literal term = parse_literal(lexer);
    if (term.kind != Literal::Kind::Integer) lexer.fail("an offset must be a whole number");
    offset += term.bits;
  }
  return offset;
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
    } else if (lexer.accept(".texref") || lexer.accept(".surfref") || lexer.accept(".samplerref")) {
      storage.kind = Declaration::Kind::Opaque;
      type = kU64;
    } else if (lexer.accept(".f16x2")) {
      type = Type{};
    } else if (*kind != Declaration::Kind::Register && lexer.accept(".v2")) {
      elements = 2;
    } else if (*kind != Declaration::Kind::Register && lexer.accept(".v4")) {
      elements = 4;
    } else {
      type = type_named(lexer.peek().text);
      if (!type) break;
      lexer.next();
    }
  }
  if (!type || (type->is_predicate() && *kind != Declaration::Kind::Register)) {
    lexer.fail_expecting("a supported type");
  }
  storage.type = *type;
  storage.bytes = elements * ((type->bits + 7) / 8);
  storage.alignment = std::max<uint32_t>(storage.alignment, storage.bytes);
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
