// The part of Context that goes through the kernel and the functions that it calls.
#include "toolchain/lowering/context.h"

#include <utility>

#include "arch/error.h"
#include "toolchain/lowering/features.h"
#include "toolchain/lowering/lowering.h"
#include "toolchain/lowering/site.h"

namespace smx::ptx {

Context::Context(const Module& source, const Routine& kernel, const TranslateOptions& settings,
                 Graph& graph)
    : module(source),
      options(settings),
      plan(source, kernel),
      builder(graph),
      late{builder.variable(), builder.variable(), builder.variable()},
      stack(builder, graph),
      kernel_(kernel),
      graph_(graph) {
  carry.variable = builder.variable();
}

void Context::fail(const std::string& message) const {
  if (statement_ == nullptr) {
    const Routine& routine = frames_.empty() ? kernel_ : *frame().routine;
    throw Error("{}:{}: {}: {}", routine.source->origin, routine.line, routine.name, message);
  }
  std::string name(statement_->name);
  for (const std::string_view modifier : statement_->modifiers) name += modifier;
  const SourceLine& line = statement_->line;
  const std::string cuda =
      line.cuda_line == 0 ? ""
                          : fmt::format(" ({}:{})", module.files[line.cuda_file], line.cuda_line);
  throw Error("{}:{}{}: {}: {}", source_->origin, line.line, cuda, name, message);
}

void Context::open(const Routine& routine) {
  Frame& frame = frames_.emplace_back();
  frame.routine = &routine;
  frame.body = &plan.body(routine);
  if (!routine.unsupported.empty()) {
    fail(fmt::format("the directive '{}' is not supported", routine.unsupported));
  }
  if (routine.is_kernel) lay_out_parameters();
  statements_ += frame.body->declarations.size();
  for (uint32_t i = 0; i < frame.body->declarations.size(); ++i) {
    const Declaration& declaration = frame.body->declarations[i];
    if (declaration.kind != Declaration::Kind::Local) continue;
    declared(i).place = allocate_local(declaration.bytes, declaration.alignment);
  }
}

void Context::run_statements() {
  const Statement* call = statement_;
  const Source* caller = source_;
  const SourceLine call_line = builder.line();
  Frame& frame = frames_.back();
  frame.entry = builder.current();
  builder.continue_in(builder.new_block());
  frame.exit = builder.new_block();
  source_ = frame.routine->source;
  // As with what nvcc inlines, a function of a library's header counts as the line that called it.
  const auto& statements = frame.body->statements;
  const auto placed = std::ranges::find_if(
      statements, [](const Statement& statement) { return statement.line.cuda_line != 0; });
  const bool counts_as_call = call_line.cuda_line != 0 && placed != statements.end() &&
                              is_library(module.files[placed->line.cuda_file]);
  for (const Statement& statement : statements) {
    statement_ = &statement;
    SourceLine line = statement.line;
    if (source_ != kernel_.source) line.line = call_line.line;  // An image has only one origin.
    if (counts_as_call) line = {line.line, call_line.cuda_file, call_line.cuda_line};
    builder.set_line(line);
    if (statement.is_label) {
      builder.continue_in(label(statement.name));
    } else {
      features.add(features_of(statement));
      lower_statement(*this, statement);
    }
    if (++statements_ + builder.operations() > kMaxOperations) {
      fail(fmt::format("the kernel grows past {} operations here", kMaxOperations));
    }
  }
  builder.continue_in(frame.exit);
  if (frame.stack_mark.present()) builder.assign(stack.top(), frame.stack_mark);
  statement_ = call;
  source_ = caller;
  if (!frame.routine->is_kernel) builder.set_line(call_line);
}

std::vector<Word> Context::expand(const Routine& routine, const std::vector<Word>& inputs) {
  const uint32_t local_top = locals_.top;
  open(routine);
  std::vector<Word> results;
  size_t next = 0;
  for (size_t i = 0; i < routine.parameters.size() + routine.results.size(); ++i) {
    const Symbol& formal = declared(i);
    for (const Word word : formal.words()) {
      builder.assign(word, formal.is_input ? inputs[next++] : imm(0));
      if (!formal.is_input) results.push_back(word);
    }
  }
  run_statements();
  frames_.pop_back();
  locals_.top = local_top;
  return results;
}

std::vector<Word> Context::call(const Routine& callee, const std::vector<Word>& inputs) {
  if (!plan.is_subroutine(callee)) return expand(callee, inputs);
  const uint32_t family = subroutine_ != nullptr      ? subroutine_->family
                          : plan.copies_subroutines() ? families_++
                                                      : 0;
  return stack.call(subroutine_, callee, family, inputs);
}

Word Context::allocate_on_stack(Word bytes, uint32_t alignment) {
  allocates_ = true;
  Frame& frame = frames_.back();
  if (!frame.stack_mark.present()) {
    frame.stack_mark = builder.variable();
    graph_.blocks[frame.entry].code.push_back(make_copy(frame.stack_mark.bits, stack.top(), {}));
  }
  return stack.reserve(bytes, alignment);
}

// The size of its frame is known only after the body, so the entry is written last.
void Context::lower_subroutine(Subroutine& subroutine) {
  subroutine_ = &subroutine;
  locals_ = {.base = builder.variable()};
  const BlockId body = builder.new_block();
  builder.enter(body);
  builder.set_line(subroutine.line);
  const std::vector<Word> results = expand(*subroutine.routine, subroutine.inputs);
  for (size_t i = 0; i < results.size(); ++i) builder.assign(subroutine.outputs[i], results[i]);
  const Word mark = builder.variable();
  if (locals_.bytes != 0) builder.assign(stack.top(), mark);
  builder.jump(subroutine.exit);

  builder.enter(subroutine.entry);
  builder.assign(subroutine.caller, subroutine.number);
  if (locals_.bytes != 0) {
    builder.assign(mark, stack.top());
    builder.assign(locals_.base, stack.reserve(imm(locals_.bytes), locals_.alignment));
    subroutine.frame_bytes = locals_.bytes + locals_.alignment;
  }
  builder.jump(body);
}

void Context::lower(KernelImage& image) {
  builder.set_line({kernel_.line});
  builder.continue_in(builder.new_block());
  open(kernel_);
  run_statements();
  frames_.pop_back();
  builder.add(make_operation(Opcode::Exit));

  const Locals kernel_locals = locals_;
  for (size_t i = 0; i < stack.subroutines().size(); ++i) lower_subroutine(stack.subroutines()[i]);
  locals_ = kernel_locals;
  uint64_t call_bytes = 0;
  try {
    call_bytes = stack.connect();
  } catch (const Error& error) {
    fail(error.what());
  }
  place_late_variables(image, call_bytes);
  image.parameters = std::move(parameters_);
  image.features = features;
}

Graph lower_kernel(const Module& module, const Routine& kernel, const TranslateOptions& options,
                   KernelImage& image) {
  Graph graph;
  Context(module, kernel, options, graph).lower(image);
  return graph;
}

}  // namespace smx::ptx
