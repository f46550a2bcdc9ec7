// Branches, returns and calls. Every call is inlined.
#include <fmt/core.h>

#include <span>

#include "toolchain/lowering/site.h"

namespace smx::ptx {
namespace {

using Kind = Declaration::Kind;

void lower_jump(Site& s) {
  s.take(".uni");
  s.b.jump(s.is("ret") ? s.context.frame().exit : s.context.label(s.argument(0).name));
  s.b.enter(s.b.new_block());
}

void lower_stop(Site& s) {
  s.b.add(make_operation(s.is("trap") ? Opcode::Trap : Opcode::Exit));
  s.b.enter(s.b.new_block());
}

void search_targets(Site& s, Word index, uint32_t first, std::span<const std::string_view> labels) {
  if (labels.size() == 1) {
    s.b.jump(s.context.label(labels[0]));
    return s.b.enter(s.b.new_block());
  }
  const uint32_t half = labels.size() / 2;
  s.b.either(
      s.b.compare(IntCompare::LT, index, imm(first + half)),
      [&] { search_targets(s, index, first, labels.first(half)); },
      [&] { search_targets(s, index, first + half, labels.subspan(half)); });
}

void lower_indexed_branch(Site& s) {
  s.need(".idx");
  s.take(".uni");
  const Symbol* list = s.context.find(s.argument(1).name);
  if (list == nullptr || !list->is(Kind::LabelList)) s.fail("it needs a .branchtargets list");
  search_targets(s, s.word(0), 0, list->declaration->labels);
}

// The words of what a call passes for, or receives from, `formal`.
std::vector<Word> actual_words(Site& s, const Argument& actual, const Declaration& formal) {
  const Symbol* symbol = s.context.find(actual.name);
  if (symbol != nullptr && symbol->is(Kind::Parameter) && symbol->first != kNone) {
    std::vector<Word> words(symbol->words());
    for (unsigned i = 0; i < words.size(); ++i) words[i] = symbol->word(i);
    if (words.size() == (formal.bytes + 3) / 4) return words;
  } else if (formal.dimensions.empty()) {
    const Number value = s.read(actual, formal.type);
    return value.is_wide() ? std::vector{value.low, value.high} : std::vector{value.low};
  }
  s.fail(fmt::format("an operand does not match '{}'", formal.name));
}

const Routine& find_callee(Site& s, std::string_view name) {
  const Routine* callee = s.context.find_routine(name);
  if (s.context.find(name) != nullptr) s.fail("an indirect call is not supported");
  if (callee == nullptr || callee->is_kernel) s.fail(fmt::format("'{}' is not a function", name));
  if (!callee->body) {
    s.fail(fmt::format("the call to the external function '{}' is not supported", name));
  }
  return *callee;
}

void lower_call(Site& s) {
  s.take(".uni");
  size_t next = 0;
  const auto take_list = [&]() -> std::span<const Argument> {
    if (next == s.argument_count() || s.argument(next).kind != Argument::Kind::List) return {};
    return s.argument(next++).items;
  };
  const std::span<const Argument> results = take_list();
  const Routine& callee = find_callee(s, s.argument(next++).name);
  const std::span<const Argument> inputs = take_list();
  if (inputs.size() != callee.parameters.size() || results.size() != callee.results.size() ||
      next != s.argument_count()) {
    s.fail(fmt::format("the operands do not match the parameters of '{}'", callee.name));
  }

  // Like the callee's first declarations, these are the inputs and then the results.
  std::vector<std::vector<Word>> actuals;
  for (size_t i = 0; i < inputs.size(); ++i) {
    actuals.push_back(actual_words(s, inputs[i], callee.parameters[i]));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const Symbol* symbol = s.context.find(results[i].name);
    if (symbol == nullptr || symbol->first == kNone || results[i].inverted) {
      s.fail("a result must go to a register or a parameter");
    }
    actuals.push_back(actual_words(s, results[i], callee.results[i]));
  }

  s.context.open(callee);
  for (size_t i = 0; i < actuals.size(); ++i) {  // Results start at zero, not at the last call's.
    const Symbol& formal = s.context.declared(i);
    for (unsigned k = 0; k < formal.words(); ++k) {
      s.b.assign(formal.word(k), i < inputs.size() ? actuals[i][k] : imm(0));
    }
  }
  s.context.run();
  for (size_t i = inputs.size(); i < actuals.size(); ++i) {
    const Symbol& formal = s.context.declared(i);
    for (unsigned k = 0; k < formal.words(); ++k) s.b.assign(actuals[i][k], formal.word(k));
  }
  s.context.close();
}

// PTX lets a sleep last no time at all.
void lower_sleep(Site& s) { s.read(0, s.type("u", 32, 32)); }

}  // namespace

void add_control_handlers(Handlers& handlers) {
  handlers.insert({{"bra", lower_jump},
                   {"ret", lower_jump},
                   {"exit", lower_stop},
                   {"trap", lower_stop},
                   {"brx", lower_indexed_branch},
                   {"call", lower_call},
                   {"nanosleep", lower_sleep}});
}

}  // namespace smx::ptx
