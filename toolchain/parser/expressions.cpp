#include "toolchain/parser/expressions.h"

#include <fmt/core.h>

#include <bit>
#include <unordered_map>

#include "arch/execute.h"
#include "arch/lanes.h"

namespace smx::ptx {
namespace {

constexpr unsigned kSumPrecedence = 9;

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

// Such as .5, which looks like a directive.
bool is_fraction(const Token& token) {
  return token.kind == Token::Kind::Directive && token.text.size() > 1 && token.text[1] >= '0' &&
         token.text[1] <= '9';
}

struct Value : Literal {
  bool is_unsigned = false;

  bool is_integer() const { return kind == Kind::Integer; }
};

Value integer(uint64_t bits, bool is_unsigned = false) {
  return {{Literal::Kind::Integer, bits}, is_unsigned};
}

// 0 for what is not a binary operator.
unsigned precedence(const Token& token) {
  static const std::unordered_map<std::string_view, unsigned> kTable{{"||", 1},
                                                                     {"&&", 2},
                                                                     {"|", 3},
                                                                     {"^", 4},
                                                                     {"&", 5},
                                                                     {"==", 6},
                                                                     {"!=", 6},
                                                                     {"<", 7},
                                                                     {">", 7},
                                                                     {"<=", 7},
                                                                     {">=", 7},
                                                                     {"<<", 8},
                                                                     {">>", 8},
                                                                     {"+", kSumPrecedence},
                                                                     {"-", kSumPrecedence},
                                                                     {"*", 10},
                                                                     {"/", 10},
                                                                     {"%", 10}};
  if (token.text == "," || token.text == ";") return 0;
  const auto found = kTable.find(token.text);
  return found == kTable.end() ? 0 : found->second;
}

// Nothing, if the operator is not a comparison.
std::optional<Value> compare(std::string_view op, auto x, auto y) {
  if (op == "==" || op == "!=") return integer((x == y) == (op == "=="));
  if (op == "<" || op == ">") return integer(op == "<" ? x < y : x > y);
  if (op == "<=" || op == ">=") return integer(op == "<=" ? x <= y : x >= y);
  return std::nullopt;
}

class ExpressionParser {
 public:
  explicit ExpressionParser(Lexer& lexer) : lexer_(lexer) {}

  Value conditional(unsigned depth) {
    const Value condition = continue_from(unary(depth), 1, depth);
    if (!lexer_.accept("?")) return condition;
    const Value first = conditional(depth + 1);
    lexer_.expect(":");
    const Value second = conditional(depth + 1);
    return {whole(condition) != 0 ? first : second, first.is_unsigned || second.is_unsigned};
  }

  // Applies the operators that follow, down to a precedence.
  Value continue_from(Value left, unsigned weakest, unsigned depth) {
    for (unsigned rank = 0; (rank = precedence(lexer_.peek())) >= weakest;) {
      const std::string_view op = lexer_.next().text;
      const Value right = continue_from(unary(depth), rank + 1, depth);
      left = left.is_integer() ? on_integers(op, left, right) : on_reals(op, left, right);
    }
    return left;
  }

 private:
  uint64_t whole(const Value& value) const {
    if (!value.is_integer()) lexer_.fail("this expression needs a whole number");
    return value.bits;
  }

  Value primary() {
    if (lexer_.accept("WARP_SZ")) return integer(kWarpSize);
    const Token token = lexer_.peek();
    if (token.kind != Token::Kind::Number && !is_fraction(token)) lexer_.fail_expecting("a number");
    const std::optional<Literal> literal = to_literal(token.text);
    if (!literal) lexer_.fail_expecting("a number of at most 64 bits");
    lexer_.next();
    return {*literal, token.text.ends_with('U') || literal->bits >> 63 != 0};
  }

  Value unary(unsigned depth) {
    if (depth > kMaxNesting)
      lexer_.fail(fmt::format("more than {} levels of nesting", kMaxNesting));
    if (!lexer_.at(Token::Kind::Symbol)) return primary();
    if (lexer_.accept("+")) return unary(depth + 1);
    if (lexer_.accept("!")) return integer(whole(unary(depth + 1)) == 0);
    if (lexer_.accept("~")) return integer(~whole(unary(depth + 1)), true);
    if (lexer_.accept("-")) {
      Value value = unary(depth + 1);
      const unsigned sign = value.kind == Literal::Kind::Single ? 31 : 63;
      value.bits = value.is_integer() ? -value.bits : value.bits ^ uint64_t { 1 } << sign;
      return value;
    }
    if (!lexer_.accept("(")) lexer_.fail_expecting("a number");
    const bool to_unsigned = lexer_.accept(".u64");
    if (to_unsigned || lexer_.accept(".s64")) {
      lexer_.expect(")");
      return integer(whole(unary(depth + 1)), to_unsigned);
    }
    const Value value = conditional(depth + 1);
    lexer_.expect(")");
    return value;
  }

  Value on_integers(std::string_view op, const Value& left, const Value& right) const {
    const uint64_t x = left.bits;
    const uint64_t y = whole(right);
    const bool is_unsigned = left.is_unsigned || right.is_unsigned;
    const auto signed_x = static_cast<int64_t>(x);
    const auto signed_y = static_cast<int64_t>(y);
    if (const auto holds = is_unsigned ? compare(op, x, y) : compare(op, signed_x, signed_y)) {
      return *holds;
    }
    if (op == "&&" || op == "||") return integer(op == "&&" ? x != 0 && y != 0 : x != 0 || y != 0);
    if (op == "<<") return integer(y > 63 ? 0 : x << y, left.is_unsigned);
    if (op == ">>" && left.is_unsigned) return integer(y > 63 ? 0 : x >> y, true);
    if (op == ">>") return integer(signed_x >> std::min<uint64_t>(y, 63));
    if (op == "/" || op == "%") {
      if (y == 0) lexer_.fail("this expression divides by zero");
      if (op == "%" || is_unsigned) return integer(op == "%" ? x % y : x / y, is_unsigned);
      return integer(signed_y == -1 ? -x : signed_x / signed_y);
    }
    return integer(op == "+"   ? x + y
                   : op == "-" ? x - y
                   : op == "*" ? x * y
                   : op == "&" ? x & y
                   : op == "|" ? x | y
                               : x ^ y,
                   is_unsigned);
  }

  Value on_reals(std::string_view op, const Value& left, const Value& right) const {
    if (left.kind != Literal::Kind::Double || right.kind != Literal::Kind::Double) {
      lexer_.fail(fmt::format("'{}' needs two whole numbers or two FP64 numbers", op));
    }
    const DefaultFloatMode mode;
    const auto x = std::bit_cast<double>(left.bits);
    const auto y = std::bit_cast<double>(right.bits);
    if (const auto holds = compare(op, x, y)) return *holds;
    if (op != "+" && op != "-" && op != "*" && op != "/") {
      lexer_.fail(fmt::format("'{}' needs whole numbers", op));
    }
    const double result = op == "+" ? x + y : op == "-" ? x - y : op == "*" ? x * y : x / y;
    return {{Literal::Kind::Double, std::bit_cast<uint64_t>(result)}};
  }

  Lexer& lexer_;
};

}  // namespace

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

bool at_expression(const Lexer& lexer) {
  const Token& token = lexer.peek();
  return token.kind == Token::Kind::Number || is_fraction(token) || token.text == "WARP_SZ" ||
         token.text == "-" || token.text == "+" || token.text == "~" || token.text == "(";
}

Literal parse_expression(Lexer& lexer) { return ExpressionParser(lexer).conditional(1); }

uint64_t parse_count(Lexer& lexer, uint64_t maximum) {
  const auto literal = lexer.at(Token::Kind::Number) ? to_literal(lexer.peek().text) : std::nullopt;
  if (!literal || literal->kind != Literal::Kind::Integer || literal->bits > maximum) {
    lexer.fail_expecting(fmt::format("a whole number up to {}", maximum));
  }
  lexer.next();
  return literal->bits;
}

uint64_t parse_offset(Lexer& lexer) {
  if (lexer.peek().text != "+" && lexer.peek().text != "-") return 0;
  return ExpressionParser(lexer).continue_from(integer(0), kSumPrecedence, 1).bits;
}

}  // namespace smx::ptx
