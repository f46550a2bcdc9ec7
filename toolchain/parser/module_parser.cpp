// Parses the top level of a module: its header, variables and the heads of its routines.
#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "toolchain/parser/declarations.h"
#include "toolchain/parser/expressions.h"
#include "toolchain/parser/linker.h"

namespace smx::ptx {
namespace {

constexpr uint64_t kMaxInitialBytes = uint64_t{1} << 28;

class ModuleParser {
 public:
  ModuleParser(Module& module, Source& source, Linker& linker)
      : module_(module), source_(source), linker_(linker), lexer_(source.text, source.origin) {}

  void parse() {
    lexer_.expect(".version");
    lexer_.expect(Token::Kind::Number, "a version");
    parse_target();
    if (!lexer_.accept(".address_size") || !lexer_.accept("64")) {
      lexer_.fail_expecting("'.address_size 64', the only size that is supported");
    }
    while (!lexer_.at(Token::Kind::End)) parse_directive();
  }

 private:
  void parse_target() {
    lexer_.expect(".target");
    unsigned target = 0;
    do {
      const std::string_view name = lexer_.expect(Token::Kind::Name, "a target");
      if (name.starts_with("sm_")) {
        std::from_chars(name.data() + 3, name.data() + name.size(), target);
      } else if (name != "debug" && !name.starts_with("texmode_")) {
        lexer_.fail(fmt::format("the target option '{}' is not supported", name));
      }
    } while (lexer_.accept(","));
    if (target == 0) lexer_.fail(".target names no architecture, such as sm_75");
    module_.target = std::max(module_.target, target);
  }

  void parse_directive() {
    if (lexer_.accept(".file")) return parse_file();
    if (lexer_.accept(".pragma")) return skip_pragma(lexer_);
    if (lexer_.accept(".section")) {  // Only debug information.
      lexer_.next();
      return lexer_.skip_braces();
    }
    if (lexer_.accept(".alias")) return parse_alias();
    const Linkage linkage = lexer_.accept(".extern")                             ? Linkage::Extern
                            : lexer_.accept(".visible")                          ? Linkage::Visible
                            : lexer_.accept(".weak") || lexer_.accept(".common") ? Linkage::Weak
                                                                                 : Linkage::Private;
    if (lexer_.accept(".entry")) return parse_routine(true, linkage);
    if (lexer_.accept(".func")) return parse_routine(false, linkage);
    const std::optional<Declaration> storage = parse_storage(lexer_);
    if (!storage) lexer_.fail_expecting("a kernel, a function or a variable");
    do {
      parse_variable(parse_declarator(lexer_, *storage), linkage);
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_file() {
    const uint32_t line = lexer_.peek().line;
    source_.file_index[parse_count(lexer_, UINT32_MAX)] = module_.files.size();
    const std::string_view quoted = lexer_.expect(Token::Kind::String, "a file name");
    std::string& name = module_.files.emplace_back();
    for (size_t i = 1; i + 1 < quoted.size(); ++i) {
      if (quoted[i] == '\\' && quoted[i + 1] >= '0' && quoted[i + 1] <= '7') {
        unsigned byte = 0;
        const char* digits = quoted.data() + i + 1;
        const char* end = quoted.data() + std::min(i + 4, quoted.size());
        i += std::from_chars(digits, end, byte, 8).ptr - digits;
        name += static_cast<char>(byte);
      } else {
        name += quoted[quoted[i] == '\\' ? ++i : i];
      }
    }
    lexer_.skip_line(line);  // A time stamp and a size.
  }

  void parse_alias() {
    const std::string_view alias = lexer_.expect(Token::Kind::Name, "a function");
    lexer_.expect(",");
    const auto function = source_.names.find(lexer_.peek().text);
    if (function == source_.names.end() || !function->second.is_routine ||
        module_.routine(source_, alias) == nullptr) {
      lexer_.fail(".alias needs two functions that are declared");
    }
    linker_.alias(source_.names.at(alias).index, function->second.index);
    lexer_.next();
    lexer_.expect(";");
  }

  std::vector<Declaration> parse_parameters() {
    std::vector<Declaration> parameters;
    if (!lexer_.accept("(") || lexer_.accept(")")) return parameters;
    do {
      const std::optional<Declaration> storage = parse_storage(lexer_);
      if (!storage || (storage->kind != Declaration::Kind::Parameter &&
                       storage->kind != Declaration::Kind::Register)) {
        lexer_.fail_expecting("a .param or .reg parameter");
      }
      parameters.push_back(parse_declarator(lexer_, *storage));
    } while (lexer_.accept(","));
    lexer_.expect(")");
    return parameters;
  }

  void parse_tuning(Routine& routine) {
    constexpr uint32_t kMaxCount = 65536;
    while (lexer_.at(Token::Kind::Directive)) {
      if (lexer_.accept(".maxntid") || lexer_.accept(".reqntid")) {
        routine.max_threads = 1;
        do {
          routine.max_threads *= parse_count(lexer_, kMaxCount / std::max(routine.max_threads, 1U));
        } while (lexer_.accept(","));
      } else if (lexer_.accept(".minnctapersm") || lexer_.accept(".maxnctapersm")) {
        routine.min_blocks = std::max<uint32_t>(parse_count(lexer_, kMaxCount), 1);
      } else if (lexer_.accept(".maxnreg")) {
        routine.max_registers = parse_count(lexer_, kMaxCount);
      } else if (lexer_.accept(".pragma")) {
        skip_pragma(lexer_);
      } else if (!lexer_.accept(".noreturn")) {
        routine.unsupported = lexer_.next().text;
        while (lexer_.at(Token::Kind::Number) || lexer_.peek().text == ",") lexer_.next();
      }
    }
  }

  // Only finds the body's end, and the functions that it names other than to call them.
  void skip_body() {
    bool in_call = false;
    lexer_.skip_braces([&](const Token& token) {
      if (token.text == ";") in_call = false;
      if (token.kind != Token::Kind::Name || token.text[0] == '%' || in_call) return;
      in_call = token.text == "call";
      take_address(token.text);
    });
  }

  const Routine* take_address(std::string_view name) {
    const Routine* routine = module_.routine(source_, name);
    if (routine != nullptr)
      module_.routines[routine - module_.routines.data()].address_is_taken = true;
    return routine;
  }

  void parse_routine(bool is_kernel, Linkage linkage) {
    Routine routine;
    routine.source = &source_;
    routine.is_kernel = is_kernel;
    routine.line = lexer_.peek().line;
    if (!is_kernel) routine.results = parse_parameters();
    routine.name = lexer_.expect(Token::Kind::Name, "a name");
    routine.parameters = parse_parameters();
    parse_tuning(routine);
    const bool has_body = !lexer_.accept(";");
    if (has_body) routine.body = lexer_.position();
    linker_.add(source_, std::move(routine), linkage);
    if (has_body) skip_body();
  }

  void parse_variable(const Declaration& declaration, Linkage linkage) {
    using enum Declaration::Kind;
    if (declaration.kind == Register || declaration.kind == Parameter ||
        declaration.kind == Local) {
      lexer_.fail(fmt::format("'{}' must be declared inside a function", declaration.name));
    }
    Definition definition;
    definition.declaration = declaration;
    definition.linkage = linkage;
    definition.source = &source_;
    definition.line = lexer_.peek().line;
    const uint32_t index = linker_.declare(source_, declaration, linkage, definition.line);
    if (linkage == Linkage::Extern) return;
    if ((declaration.kind == Global || declaration.kind == Constant) && lexer_.accept("=")) {
      definition.declaration.bytes = parse_initializer(definition, 0, 0);
    }
    linker_.define(index, std::move(definition));
  }

  // Parses the value of the element at `offset`, inside `rank` braces, and returns its size.
  uint64_t parse_initializer(Definition& definition, size_t rank, uint64_t offset) {
    const Declaration& declaration = definition.declaration;
    uint64_t stride = declaration.type.bits / 8;
    if (rank == declaration.dimensions.size()) {
      initial_bytes_ += offset + stride - definition.initial.size();
      if (initial_bytes_ > kMaxInitialBytes) lexer_.fail("initial values are limited to 256 MiB");
      definition.initial.resize(offset + stride);
      parse_element(definition, offset);
      return stride;
    }
    for (size_t i = rank + 1; i < declaration.dimensions.size(); ++i) {
      stride *= declaration.dimensions[i];
    }
    const uint64_t size = declaration.dimensions[rank];
    uint64_t count = 0;
    lexer_.expect("{");
    while (lexer_.peek().text != "}") {
      if (count != 0) lexer_.expect(",");
      if (count == size && (size != 0 || rank != 0)) {  // Only the first may be left out.
        lexer_.fail(fmt::format("'{}' has too many initial values", declaration.name));
      }
      parse_initializer(definition, rank + 1, offset + stride * count++);
    }
    lexer_.next();
    return stride * std::max(size, count);
  }

  // A number or an address, or one byte of either: 0xff00(x) is the second.
  void parse_element(Definition& definition, uint64_t offset) {
    const Type type = definition.declaration.type;
    ModuleVariable::Pointer place;
    place.offset = offset;
    place.bytes = type.bits / 8;
    std::optional<Literal> value;
    if (!at_address()) value = parse_expression(lexer_);
    const bool masked = value && lexer_.accept("(");
    if (masked) {
      place.first_byte = std::countr_zero(value->bits) / 8 % 8;
      place.bytes = 1;
      if (value->bits != uint64_t{0xff} << 8 * place.first_byte) {
        lexer_.fail("a mask must select one whole byte");
      }
      value = at_address() ? std::nullopt : std::optional(parse_expression(lexer_));
    }
    if (value) {
      const std::optional<uint64_t> bits = value->as(type);
      if (!bits) lexer_.fail("this initial value does not suit the variable's type");
      place.fill_in(definition.initial, *bits);
    } else {
      if (!masked && type.bits < 32) lexer_.fail("an address does not fit the variable's type");
      parse_address(definition, place, masked || type.is_wide());
    }
    if (masked) lexer_.expect(")");
  }

  bool at_address() const { return lexer_.at(Token::Kind::Name) && !at_expression(lexer_); }

  void parse_address(Definition& definition, ModuleVariable::Pointer place, bool has_room) {
    const bool generic = lexer_.accept("generic");
    if (generic) lexer_.expect("(");
    const std::string_view name = lexer_.expect(Token::Kind::Name, "a name");
    if (generic) lexer_.expect(")");
    place.addend = static_cast<int64_t>(parse_offset(lexer_));
    if (const Routine* routine = take_address(name)) {
      return place.fill_in(definition.initial, module_.address_of(*routine));
    }
    const auto target = source_.names.find(name);
    if (target == source_.names.end()) lexer_.fail(fmt::format("'{}' is not declared", name));
    if (!has_room) lexer_.fail("a variable's address needs a 64-bit type");
    definition.pointers.push_back({place, target->second.index, generic});
  }

  Module& module_;
  Source& source_;
  Linker& linker_;
  Lexer lexer_;
  uint64_t initial_bytes_ = 0;
};

}  // namespace

void parse_module(Module& module) {
  Linker linker(module);
  for (Source& source : module.sources) ModuleParser(module, source, linker).parse();
  linker.finish();
}

}  // namespace smx::ptx
