// The part of Context that finds names, and gives variables their places in memory.
#include <algorithm>
#include <charconv>

#include "arch/error.h"
#include "toolchain/lowering/context.h"

namespace smx::ptx {
namespace {

using Kind = Declaration::Kind;

// Far above any SM's. Whether a block fits is for the launch to say.
constexpr uint32_t kMaxSharedBytes = 1 << 19;
// The stack leaves this much of local memory for spills.
constexpr uint32_t kSpillRoom = 16 * 1024;

}  // namespace

std::vector<Word> Symbol::words() const {
  std::vector<Word> all(declaration->words());
  for (unsigned i = 0; i < all.size(); ++i) all[i] = word(i);
  return all;
}

void Context::lay_out_parameters() {
  for (uint32_t i = 0; i < kernel_.parameters.size(); ++i) {
    const Declaration& parameter = kernel_.parameters[i];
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
    statements_ += declaration.words() / 4;
    for (unsigned i = 0; i < declaration.words(); ++i) {
      builder.variable(declaration.type.is_predicate() ? Storage::Predicate : Storage::Register);
    }
  }
  return symbol;
}

Symbol* Context::find(std::string_view name) {
  const Body& body = *frame().body;
  constexpr size_t kMaxDigits = 10;
  const size_t digits = std::max(name.find_last_not_of("0123456789") + 1,
                                 name.size() - std::min(name.size(), kMaxDigits));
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
  const uint64_t offset = round_up(locals_.top, alignment);
  if (offset + bytes > kMaxLocalBytes || alignment > kMaxLocalBytes) {
    fail(fmt::format("a thread needs over {} bytes of local memory", kMaxLocalBytes));
  }
  locals_.top = offset + bytes;
  locals_.bytes = std::max<uint32_t>(locals_.bytes, round_up(locals_.top, 4));
  locals_.alignment = std::max(locals_.alignment, alignment);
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

uint32_t Context::copy_to_local(const std::vector<Word>& words, uint32_t alignment, BlockId block) {
  locals_.top = locals_.bytes;  // The copy lasts through the calls that came before.
  const uint32_t start = allocate_local(4 * words.size(), std::max(alignment, 4U));
  const BlockId current = builder.current();
  builder.enter(block);
  for (uint32_t i = 0; i < words.size(); ++i) {
    const Number address = builder.sum(locals_.base, imm(start + 4 * i));
    builder.add(make_operation(Opcode::Stl, {}, address, words[i]));
  }
  builder.enter(current);
  return start;
}

Word Context::parameter_copy() {
  copies_parameters_ = true;
  return late.parameter_copy;
}

Word Context::reduction_scratch(unsigned barriers) {
  scratch_words_ = std::max(scratch_words_, barriers);
  return late.reduction_scratch;
}

uint64_t Context::device_address(std::string_view name) const {
  const auto address = options.addresses.find(name);
  if (address == options.addresses.end()) {
    fail(fmt::format("the variable '{}' has no address in device memory", name));
  }
  return address->second;
}

uint64_t Context::constant_bank_address() const {
  for (const ModuleVariable& variable : module.variables) {
    if (variable.space != Space::Constant) continue;
    return device_address(variable.name) - variable.bank_offset;
  }
  return 0;
}

Number Context::address_of(Symbol& symbol) {
  const Declaration& declaration = *symbol.declaration;
  if (symbol.is(Kind::Global) && declaration.variable) {
    return imm64(device_address(module.variables[*declaration.variable].name));
  }
  if (symbol.is(Kind::Shared) && declaration.is_extern) {
    dynamic_alignment_ = std::max(dynamic_alignment_, declaration.alignment);
    return {late.dynamic_shared, imm(0)};
  }
  if (declaration.is_extern)
    fail(fmt::format("'{}' is declared, but no source defines it", declaration.name));
  if (symbol.is(Kind::Constant)) return imm64(declaration.bank_offset);
  if (symbol.place == kNone && symbol.is(Kind::Shared)) {
    symbol.place = allocate_shared(declaration.bytes, declaration.alignment);
  } else if (symbol.place == kNone && symbol.is(Kind::Parameter) && symbol.is_input) {
    symbol.place = copy_to_local(symbol.words(), declaration.alignment, frame().entry);
  }
  if (symbol.place == kNone || symbol.is(Kind::Label)) {
    fail(fmt::format("the address of '{}' is not supported", declaration.name));
  }
  const bool is_local =
      symbol.is(Kind::Local) || (symbol.is(Kind::Parameter) && symbol.first != kNone);
  if (is_local) return {builder.sum(locals_.base, imm(symbol.place)).low, imm(0)};
  return imm64(symbol.place);
}

void Context::place_late_variables(KernelImage& image, uint64_t call_bytes) {
  builder.enter(0);
  builder.set_line({kernel_.line});
  if (scratch_words_ != 0) {
    builder.assign(late.reduction_scratch, imm(allocate_shared(4 * scratch_words_, 4)));
  }
  image.shared_bytes = allocate_shared(0, dynamic_alignment_);
  builder.assign(late.dynamic_shared, imm(image.shared_bytes));

  if (copies_parameters_) {
    std::vector<Word> words;
    for (uint32_t offset = 0; offset < parameter_bytes_; offset += 4) {
      words.push_back(constant_word(kLaunchBank, kParameterOffset + offset));
    }
    const uint32_t start = copy_to_local(words, kParameterOffset, 0);
    builder.assign(late.parameter_copy, imm(start - kParameterOffset));
  }

  // Our frames can be larger than NVIDIA's, for which the program chose its limit.
  if (plan.has_recursion() || allocates_) call_bytes += 2 * round_up(options.stack_bytes, 4);
  const uint32_t room = kMaxLocalBytes - std::min(locals_.bytes + kSpillRoom, kMaxLocalBytes);
  graph_.local_bytes = locals_.bytes + std::min<uint64_t>(call_bytes, room);
  stack.set_bounds(locals_.bytes, graph_.local_bytes);
}

}  // namespace smx::ptx
