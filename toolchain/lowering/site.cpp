#include "toolchain/lowering/site.h"

#include <fmt/core.h>

namespace smx::ptx {
namespace {

constexpr size_t kMaxModifiers = 32;

// Integers and floats share names such as add, so floats have a table of their own.
struct HandlerTables {
  Handlers general, floats;

  HandlerTables() {
    add_bit_handlers(general);
    add_control_handlers(general);
    add_convert_handlers(general);
    add_integer_handlers(general);
    add_memory_handlers(general);
    add_move_handlers(general);
    add_warp_handlers(general);
    add_float_handlers(floats);
    general.insert(floats.begin(), floats.end());
  }
};

}  // namespace

void lower_statement(Context& context, const Statement& statement) {
  static const HandlerTables tables;
  Site site(context, statement);
  auto handler = tables.general.find(statement.name);
  if (handler == tables.general.end()) site.fail("this instruction is not supported");
  if (site.has_float_type() && tables.floats.contains(statement.name)) {
    handler = tables.floats.find(statement.name);
  }
  if (!statement.guard) {
    handler->second(site);
  } else if (const Word guard = site.read(*statement.guard, kPredicate).low; site.is("bra")) {
    site.take(".uni");
    const BlockId next = site.b.new_block();
    site.b.branch(guard, context.label(site.argument(0).name), next);
    site.b.enter(next);
  } else {
    site.b.when(guard, [&] { handler->second(site); });
  }
  site.check_all_taken();
}

Site::Site(Context& kernel, const Statement& statement)
    : context(kernel), b(kernel.builder), statement_(statement) {
  if (statement.modifiers.size() > kMaxModifiers) fail("it has too many modifiers");
}

bool Site::take(std::string_view modifier) {
  for (size_t i = 0; i < statement_.modifiers.size(); ++i) {
    if (statement_.modifiers[i] != modifier || (taken_ >> i & 1) != 0) continue;
    taken_ |= 1U << i;
    return true;
  }
  return false;
}

Modifiers Site::take_flag(std::string_view modifier, Modifier flag) {
  return only_if(take(modifier), flag);
}

std::optional<unsigned> Site::take_choice(Words choices) {
  for (unsigned i = 0; i < choices.size(); ++i) {
    if (take(choices.begin()[i])) return i;
  }
  return std::nullopt;
}

unsigned Site::need_choice(Words choices) {
  if (const auto choice = take_choice(choices)) return *choice;
  std::string list;
  for (const std::string_view choice : choices) list += fmt::format(" {}", choice);
  fail(fmt::format("it needs {}{}", choices.size() == 1 ? "the modifier" : "one of", list));
}

std::optional<Round> Site::take_rounding() {
  const auto choice = take_choice({".rn", ".rz", ".rm", ".rp"});
  return choice ? std::optional(static_cast<Round>(*choice)) : std::nullopt;
}

Type Site::type(std::string_view kinds, unsigned min_bits, unsigned max_bits) {
  for (size_t i = 0; i < statement_.modifiers.size(); ++i) {
    const std::optional<Type> type = type_named(statement_.modifiers[i]);
    if (!type || (taken_ >> i & 1) != 0) continue;
    const char kind =
        type->is_float() && type->bits == 16 ? 'h' : "busfp"[static_cast<size_t>(type->kind)];
    if (kinds.find(kind) == std::string_view::npos ||
        (kind != 'p' && (type->bits < min_bits || type->bits > max_bits))) {
      fail(fmt::format("the type {} is not supported here", statement_.modifiers[i]));
    }
    taken_ |= 1U << i;
    return *type;
  }
  fail("its type is missing or not supported");
}

bool Site::has_float_type() const {
  for (const std::string_view modifier : statement_.modifiers) {
    if (modifier == ".f32" || modifier == ".f64") return true;
  }
  return false;
}

const Argument& Site::argument(size_t index) {
  if (index >= argument_count()) fail("it has too few operands");
  arguments_taken_ = std::max(arguments_taken_, index + 1);
  return statement_.arguments[index];
}

void Site::check_register(const Symbol& symbol, const Argument& argument, Type type) const {
  const Type declared = symbol.declaration->type;
  if (declared.is_predicate() != type.is_predicate() || declared.bits < type.bits) {
    fail(fmt::format("the register '{}' has the wrong size", argument.name));
  }
  if (!argument.component.empty()) fail(fmt::format("'{}' is not a vector", argument.name));
}

Number Site::read(const Argument& argument, Type type) {
  if (argument.inverted && !type.is_predicate()) fail("only a predicate can follow '!'");
  if (argument.kind == Argument::Kind::Literal) {
    const std::optional<uint64_t> bits = argument.literal.as(type);
    if (!bits) fail("a literal does not suit the instruction's type");
    return type.is_wide() ? imm64(*bits) : imm(*bits).inverted_if(argument.inverted);
  }
  if (argument.kind != Argument::Kind::Name) fail("an operand must be a register or a literal");
  Number value;
  Symbol* symbol = context.find(argument.name);
  if (symbol != nullptr && symbol->is(Declaration::Kind::Register)) {
    check_register(*symbol, argument, type);
    value = symbol->number();
  } else if (type.is_predicate()) {
    fail(fmt::format("'{}' is not a predicate", argument.name));
  } else if (symbol != nullptr) {
    value = context.address_of(*symbol);
  } else if (const auto special = read_special_register(b, argument)) {
    value = special->is_wide() ? *special : b.widen(special->low, false);
  } else if (const Routine* function = context.find_routine(argument.name)) {
    value = imm64(context.module.address_of(*function));
  } else {
    fail(
        fmt::format("'{}{}' is not declared, or not supported", argument.name, argument.component));
  }
  if (!type.is_wide()) value = value.low.inverted_if(argument.inverted);
  if (argument.literal.bits == 0) return value;
  if (type.is_predicate() || type.is_float()) fail("only an integer can have an offset");
  return b.sum(value, sized_imm(type.is_wide(), argument.literal.bits));
}

Number Site::read_extended(size_t index, Type type) {
  const Number value = read(index, type);
  return type.is_wide() ? value : b.extend(value.low, type.bits, type.is_signed());
}

void Site::write(const Argument& argument, Type type, Number value) {
  if (argument.name == "_") return;
  const Symbol* symbol = argument.name.empty() ? nullptr : context.find(argument.name);
  if (symbol == nullptr && !argument.name.empty()) {
    fail(fmt::format("'{}' is not declared", argument.name));
  }
  if (symbol == nullptr || !symbol->is(Declaration::Kind::Register) || argument.inverted ||
      argument.literal.bits != 0) {
    fail("a result must go to a register");
  }
  check_register(*symbol, argument, type);
  const Type declared = symbol->declaration->type;
  if (declared.bits > type.bits) {
    value = b.extend(value.low, type.bits, type.is_signed());
    if (declared.is_wide()) value = b.widen(value.low, type.is_signed());
  }
  b.assign(symbol->number(), value);
}

void Site::write_pair(Type type, Number value, Word predicate) {
  const Argument& results = argument(0);
  if (results.kind != Argument::Kind::Pair) return write(results, type, value);
  write(results.items[0], type, value);
  write(results.items[1], kPredicate, predicate);
}

void Site::check_all_taken() const {
  for (size_t i = 0; i < statement_.modifiers.size(); ++i) {
    if ((taken_ >> i & 1) != 0) continue;
    fail(fmt::format("the modifier {} is not supported here", statement_.modifiers[i]));
  }
  if (arguments_taken_ != argument_count()) fail("it has too many operands");
}

}  // namespace smx::ptx
