// Parses a routine's body into scopes and statements. It knows no instruction by name.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "toolchain/parser/declarations.h"
#include "toolchain/parser/expressions.h"

namespace smx::ptx {
namespace {

class BodyParser {
 public:
  BodyParser(const Module& module, const Source& source, TextPosition start)
      : files_(module.files), source_(source), lexer_(source.text, source.origin, start) {}

  Body parse(const Routine& routine) {
    body_.scopes.emplace_back();
    for (const Declaration& parameter : routine.parameters) declare(parameter);
    for (const Declaration& result : routine.results) declare(result);
    lexer_.expect("{");
    parse_scope(1);
    return std::move(body_);
  }

 private:
  void check_depth(unsigned depth) const {
    if (depth > kMaxNesting)
      lexer_.fail(fmt::format("more than {} levels of nesting", kMaxNesting));
  }

  void declare(const Declaration& declaration) {
    Body::Scope& scope = body_.scopes[scope_];
    auto& table = declaration.range != 0 ? scope.ranges : scope.names;
    if (!table.try_emplace(declaration.name, body_.declarations.size()).second) {
      lexer_.fail(fmt::format("'{}' is defined twice", declaration.name));
    }
    body_.declarations.push_back(declaration);
  }

  void parse_scope(unsigned depth) {
    check_depth(depth);
    const uint32_t outer = scope_;
    scope_ = body_.scopes.size();
    body_.scopes.emplace_back().parent = outer;
    while (!lexer_.accept("}")) {
      if (lexer_.accept("{")) {
        parse_scope(depth + 1);
      } else if (lexer_.at(Token::Kind::Directive)) {
        parse_directive();
      } else if (!lexer_.accept(";")) {
        parse_statement();
      }
    }
    scope_ = outer;
  }

  void parse_directive() {
    if (lexer_.accept(".pragma")) return skip_pragma(lexer_);
    if (lexer_.accept(".loc")) return parse_location();
    const bool is_extern = lexer_.accept(".extern");
    if (lexer_.peek().text == ".global" || lexer_.peek().text == ".const") {
      lexer_.fail(
          fmt::format("a {} variable inside a function is not supported", lexer_.peek().text));
    }
    std::optional<Declaration> storage = parse_storage(lexer_);
    if (!storage)
      lexer_.fail(fmt::format("the directive '{}' is not supported", lexer_.peek().text));
    storage->is_extern = is_extern;
    do {
      declare(parse_declarator(lexer_, *storage));
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  using Place = std::array<uint64_t, 3>;  // File, line and column.

  Place parse_place() {
    Place place{};
    for (uint64_t& number : place) number = parse_count(lexer_, UINT32_MAX);
    return place;
  }

  // Code that was inlined from a library's header counts as the line that called it.
  void parse_location() {
    const Place place = parse_place();
    const auto file = source_.file_index.find(place[0]);
    location_ = {};
    if (file != source_.file_index.end())
      location_ = {0, file->second, static_cast<uint32_t>(place[1])};
    while (lexer_.accept(",")) {
      if (lexer_.accept("function_name")) {
        lexer_.next();
        parse_offset(lexer_);
        continue;
      }
      lexer_.expect("inlined_at");
      const auto caller = locations_.find(parse_place());
      if (caller != locations_.end() && location_.cuda_line != 0 &&
          is_library(files_[location_.cuda_file])) {
        location_ = caller->second;
      }
    }
    locations_[place] = location_;
  }

  // Returns whether the label marks a place in the code.
  bool parse_label(std::string_view name) {
    Declaration label;
    label.name = name;
    label.kind = Declaration::Kind::Label;
    if (lexer_.accept(".branchtargets")) {
      label.kind = Declaration::Kind::LabelList;
      do {
        label.labels.push_back(lexer_.expect(Token::Kind::Name, "a label"));
      } while (lexer_.accept(","));
    } else if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
      label.kind = Declaration::Kind::CallTargets;
      while (!lexer_.at(Token::Kind::End) && !lexer_.accept(";")) lexer_.next();
    }
    declare(label);
    return label.kind == Declaration::Kind::Label;
  }

  void parse_statement() {
    Statement statement;
    statement.scope = scope_;
    statement.line = location_;
    statement.line.line = lexer_.peek().line;
    if (lexer_.accept("@")) {
      statement.guard.emplace().inverted = lexer_.accept("!");
      statement.guard->name = lexer_.expect(Token::Kind::Name, "a predicate");
    }
    statement.name = lexer_.expect(Token::Kind::Name, "an instruction");
    if (!statement.guard && lexer_.accept(":")) {
      statement.is_label = true;
      if (!parse_label(statement.name)) return;
    } else {
      while (lexer_.at(Token::Kind::Directive)) statement.modifiers.push_back(lexer_.next().text);
      in_call_ = statement.name == "call";
      statement.arguments = parse_list(";", 1);
    }
    body_.statements.push_back(std::move(statement));
  }

  std::vector<Argument> parse_list(std::string_view closer, unsigned depth) {
    check_depth(depth);
    std::vector<Argument> items;
    if (lexer_.accept(closer)) return items;
    items.reserve(4);
    do {
      items.push_back(parse_argument(depth));
      if (lexer_.accept("|")) {
        Argument pair;
        pair.kind = Argument::Kind::Pair;
        pair.items = {items.back(), parse_argument(depth)};
        items.back() = std::move(pair);
      }
    } while (lexer_.accept(","));
    lexer_.expect(closer);
    return items;
  }

  Argument parse_argument(unsigned depth) {
    Argument argument;
    argument.inverted = lexer_.accept("!");
    if (Lexer ahead = lexer_; ahead.accept("-") && !at_expression(ahead)) {
      argument.negated = lexer_.accept("-");
    }
    if (at_expression(lexer_) && !(in_call_ && depth == 1 && lexer_.peek().text == "(")) {
      argument.kind = Argument::Kind::Literal;
      argument.literal = parse_expression(lexer_);
    } else if (lexer_.at(Token::Kind::Name)) {
      argument.name = lexer_.next().text;
      if (lexer_.at(Token::Kind::Directive)) argument.component = lexer_.next().text;
      if (lexer_.accept("[")) {
        check_depth(depth);
        argument.items = {parse_argument(depth + 1)};
        lexer_.expect("]");
      }
      argument.literal.bits = parse_offset(lexer_);
    } else if (lexer_.accept("[")) {
      argument.kind = Argument::Kind::Address;
      argument.items = parse_list("]", depth + 1);
    } else if (lexer_.peek().text == "{" || lexer_.peek().text == "(") {
      argument.kind = Argument::Kind::List;
      argument.items = parse_list(lexer_.next().text == "{" ? "}" : ")", depth + 1);
    } else {
      lexer_.fail_expecting("an operand");
    }
    return argument;
  }

  const std::vector<std::string>& files_;
  const Source& source_;
  Lexer lexer_;
  Body body_;
  uint32_t scope_ = 0;
  SourceLine location_;
  std::map<Place, SourceLine> locations_;
  bool in_call_ = false;  // There, parentheses hold lists and not expressions.
};

}  // namespace

bool is_library(std::string_view path) {
  static constexpr std::array kParts{"/bin/..",
                                     "/targets/",
                                     "/usr/include/",
                                     "/kepler_era/",
                                     "/cccl/",
                                     "/cub/",
                                     "/thrust/",
                                     "/crt/",
                                     "/include/cuda/",
                                     "/cooperative_groups",
                                     "/cuda_device_runtime_api.",
                                     "/cuda_fp16.",
                                     "/cuda_bf16.",
                                     "/device_atomic_functions.",
                                     "/device_double_functions.",
                                     "/include/sm_",
                                     "_indirect_functions.h"};
  return std::ranges::any_of(kParts,
                             [&](const char* part) { return path.find(part) != path.npos; });
}

CallOperands::CallOperands(const Statement& call) {
  std::span<const Argument> rest = call.arguments;
  const auto take = [&](Argument::Kind kind) -> const Argument* {
    if (rest.empty() || rest[0].kind != kind) return nullptr;
    return std::exchange(rest, rest.subspan(1)).data();
  };
  if (const Argument* list = take(Argument::Kind::List)) results = list->items;
  target = take(Argument::Kind::Name);
  if (const Argument* list = take(Argument::Kind::List)) inputs = list->items;
  is_indirect = take(Argument::Kind::Name) != nullptr;
  if (!rest.empty()) target = nullptr;
}

Body parse_body(const Module& module, const Routine& routine) {
  return BodyParser(module, *routine.source, routine.body.value()).parse(routine);
}

}  // namespace smx::ptx
