#include "toolchain/lowering/context.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "arch/error.h"
#include "toolchain/lowering/lowering.h"
#include "toolchain/lowering/site.h"

namespace smx::ptx {
namespace {

using Kind = Declaration::Kind;

// Far above any SM's. Whether a block fits is for the launch to say.
constexpr uint32_t kMaxSharedBytes = 1 << 19;

}  // namespace

Context::Context(const Module& source, const TranslateOptions& options, Graph& graph)
    : module(source), builder(graph), options_(options), graph_(graph) {
  frames_.reserve(kMaxNesting);
  carry.variable = builder.variable();
  dynamic_shared_ = builder.variable();
}

void Context::fail(const std::string& message) const {
  if (statement_ == nullptr) {
    const Routine& kernel = *frames_.front().routine;
    throw Error("{}:{}: {}: {}", kernel.source->origin, kernel.line, kernel.name, message);
  }
  std::string name(statement_->name);
  for (const std::string_view modifier : statement_->modifiers) name += modifier;
  const SourceLine& line = statement_->line;
  const std::string cuda =
      line.cuda_line == 0 ? ""
                          : fmt::format(" ({}:{})", module.files[line.cuda_file], line.cuda_line);
  throw Error("{}:{}{}: {}: {}", frame().routine->source->origin, line.line, cuda, name, message);
}

void Context::open(const Routine& routine) {
  for (const Frame& caller : frames_) {
    if (caller.routine == &routine) {
      fail(fmt::format("the recursive call to '{}' is not supported", routine.name));
    }
  }
  if (frames_.size() == kMaxNesting) fail(fmt::format("calls nest over {} deep", kMaxNesting));
  const auto [body, is_new] = bodies_.try_emplace(&routine);
  if (is_new) body->second = parse_body(routine);
  Frame& frame = frames_.emplace_back();
  frame.routine = &routine;
  frame.body = &body->second;
  frame.local_base = local_top_;
  if (!routine.unsupported.empty()) {
    fail(fmt::format("the directive '{}' is not supported", routine.unsupported));
  }
  statements_ += frame.body->statements.size();
  if (statements_ > kMaxStatements) {
    fail(fmt::format("the kernel has over {} statements with its calls inlined", kMaxStatements));
  }
  if (in_kernel()) lay_out_parameters(routine);
  for (uint32_t i = 0; i < frame.body->declarations.size(); ++i) {
    const Declaration& declaration = frame.body->declarations[i];
    if (declaration.kind != Kind::Local) continue;
    declared(i).place = allocate_local(declaration.bytes, declaration.alignment);
  }
}

void Context::lay_out_parameters(const Routine& kernel) {
  for (uint32_t i = 0; i < kernel.parameters.size(); ++i) {
    const Declaration& parameter = kernel.parameters[i];
    const uint64_t offset = round_up(parameter_bytes_, parameter.alignment);
    if (parameter.kind != Kind::Parameter) fail("a kernel's parameters must be plain .param");
    if (offset + parameter.bytes > kMaxParameterBytes) {
      fail(fmt::format("the parameters take over {} bytes", kMaxParameterBytes));
    }
    parameter_bytes_ = offset + parameter.bytes;
    parameters_.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter.bytes)});
    declared(i).place = kParameterOffset + offset;
  }
}

void Context::run() {
  const Statement* call = statement_;
  Frame& frame = frames_.back();
  frame.entry = builder.current();
  builder.continue_in(builder.new_block());
  frame.exit = builder.new_block();
  for (const Statement& statement : frame.body->statements) {
    statement_ = &statement;
    builder.set_line(statement.line);
    if (statement.is_label) {
      builder.continue_in(label(statement.name));
    } else {
      lower_statement(*this, statement);
    }
  }
  builder.continue_in(frame.exit);
  statement_ = call;
  if (call != nullptr) builder.set_line(call->line);
}

void Context::close() {
  local_top_ = frames_.back().local_base;
  frames_.pop_back();
}

Symbol& Context::declared(uint32_t index, uint32_t number) {
  Frame& frame = frames_.back();
  const Declaration& declaration = frame.body->declarations[index];
  Symbol& symbol = declaration.kind == Kind::Shared ? statics_[&declaration]
                                                    : frame.symbols[uint64_t{index} << 32 | number];
  if (symbol.declaration != nullptr) return symbol;
  symbol.declaration = &declaration;
  symbol.is_input = index < frame.routine->parameters.size();
  if (symbol.is(Kind::Label)) symbol.place = builder.new_block();
  if (symbol.is(Kind::Register) ||
      (symbol.is(Kind::Parameter) && !(in_kernel() && symbol.is_input))) {
    if (declaration.bytes > kMaxParameterBytes) {
      fail(fmt::format("'{}' takes over {} bytes", declaration.name, kMaxParameterBytes));
    }
    symbol.first = graph_.values.size();
    for (unsigned i = 0; i < symbol.words(); ++i) {
      builder.variable(declaration.type.is_predicate() ? Storage::Predicate : Storage::Register);
    }
  }
  return symbol;
}

Symbol* Context::find(std::string_view name) {
  const Body& body = *frame().body;
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  for (uint32_t id = statement_->scope;; id = body.scopes[id].parent) {
    const Body::Scope& scope = body.scopes[id];
    for (size_t split = digits; split < name.size(); ++split) {
      const auto range = scope.ranges.find(name.substr(0, split));
      uint32_t number = UINT32_MAX;
      std::from_chars(name.data() + split, name.data() + name.size(), number);
      if (range != scope.ranges.end() && number < body.declarations[range->second].range) {
        return &declared(range->second, number);
      }
    }
    const auto exact = scope.names.find(name);
    if (exact != scope.names.end()) return &declared(exact->second);
    if (id == 0) break;
  }
  const Declaration* global = module.declaration(*frame().routine->source, name);
  if (global == nullptr) return nullptr;
  Symbol& symbol = statics_[global];
  symbol.declaration = global;
  return &symbol;
}

BlockId Context::label(std::string_view name) {
  const Symbol* symbol = find(name);
  if (symbol == nullptr || !symbol->is(Kind::Label)) fail(fmt::format("'{}' is not a label", name));
  return symbol->place;
}

uint32_t Context::allocate_local(uint64_t bytes, uint32_t alignment) {
  const uint64_t offset = round_up(local_top_, alignment);
  if (offset + bytes > kMaxLocalBytes) {
    fail(fmt::format("a thread needs over {} bytes of local memory", kMaxLocalBytes));
  }
  local_top_ = offset + bytes;
  graph_.local_bytes = std::max<uint32_t>(graph_.local_bytes, round_up(local_top_, 4));
  return offset;
}

uint32_t Context::allocate_shared(uint64_t bytes, uint32_t alignment) {
  // Arrays start at a multiple of 16 bytes, so that neighbouring loads can become one.
  constexpr uint32_t kWidestLoad = 16;
  const bool is_array = bytes != 0 && bytes % kWidestLoad == 0;
  const uint64_t offset = round_up(shared_bytes_, std::max(alignment, is_array ? kWidestLoad : 1));
  if (offset + bytes > kMaxSharedBytes) {
    fail(fmt::format("a block needs over {} bytes of shared memory", kMaxSharedBytes));
  }
  shared_bytes_ = offset + bytes;
  return offset;
}

uint32_t Context::copy_to_local(const std::vector<Word>& words, uint32_t alignment) {
  local_top_ = graph_.local_bytes;  // The copy lasts through the calls that came before.
  const uint32_t start = allocate_local(4 * words.size(), std::max(alignment, 4U));
  for (uint32_t i = 0; i < words.size(); ++i) {
    Operation store = make_operation(Opcode::Stl, {}, imm(start + 4 * i), words[i]);
    store.line = statement_->line;
    graph_.blocks[frame().entry].code.push_back(store);
  }
  return start;
}

uint32_t Context::local_parameter_bank() {
  if (!in_kernel()) fail("only a kernel's parameters have generic addresses");
  if (!local_parameters_) {
    std::vector<Word> words;
    for (uint32_t offset = 0; offset < parameter_bytes_; offset += 4) {
      words.push_back(constant_word(kLaunchBank, kParameterOffset + offset));
    }
    local_parameters_ = copy_to_local(words, kParameterOffset) - kParameterOffset;
  }
  return *local_parameters_;
}

uint32_t Context::reduction_scratch(unsigned barriers) {
  if (barriers > scratch_words_) {
    scratch_words_ = barriers;
    scratch_ = allocate_shared(4 * barriers, 4);
  }
  return scratch_;
}

uint64_t Context::device_address(std::string_view name) const {
  const auto address = options_.addresses.find(name);
  if (address == options_.addresses.end()) {
    fail(fmt::format("the variable '{}' has no address in device memory", name));
  }
  return address->second;
}

uint64_t Context::constant_bank_address() const {
  for (const ModuleVariable& variable : module.variables) {
    if (variable.space != Space::Constant) continue;
    return device_address(variable.name) - variable.bank_offset;
  }
  fail("the module has no .const variable");
}

Number Context::address_of(Symbol& symbol) {
  const Declaration& declaration = *symbol.declaration;
  if (symbol.is(Kind::Global) && declaration.variable) {
    return imm64(device_address(module.variables[*declaration.variable].name));
  }
  if (symbol.is(Kind::Shared) && declaration.is_extern) {
    dynamic_alignment_ = std::max(dynamic_alignment_, declaration.alignment);
    return {dynamic_shared_, imm(0)};
  }
  if (declaration.is_extern)
    fail(fmt::format("'{}' is declared, but no source defines it", declaration.name));
  if (symbol.is(Kind::Constant)) return imm64(declaration.bank_offset);
  if (symbol.place == kNone && symbol.is(Kind::Shared)) {
    symbol.place = allocate_shared(declaration.bytes, declaration.alignment);
  } else if (symbol.place == kNone && symbol.is(Kind::Parameter) && symbol.is_input) {
    std::vector<Word> words(symbol.words());
    for (unsigned i = 0; i < words.size(); ++i) words[i] = symbol.word(i);
    symbol.place = copy_to_local(words, declaration.alignment);
  }
  if (symbol.place == kNone || symbol.is(Kind::Label)) {
    fail(fmt::format("the address of '{}' is not supported", declaration.name));
  }
  return imm64(symbol.place);
}

void Context::finish(KernelImage& image) {
  builder.add(make_operation(Opcode::Exit));
  image.parameters = std::move(parameters_);
  image.shared_bytes = allocate_shared(0, dynamic_alignment_);
  builder.enter(0);
  builder.assign(dynamic_shared_, imm(image.shared_bytes));
}

Graph lower_kernel(const Module& module, const Routine& kernel, const TranslateOptions& options,
                   KernelImage& image) {
  Graph graph;
  Context context(module, options, graph);
  context.builder.set_line({kernel.line});
  context.open(kernel);
  context.run();
  context.finish(image);
  return graph;
}

}  // namespace smx::ptx
