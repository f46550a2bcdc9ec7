// Parses the top level of a module: its header, variables and the heads of its routines.
#include <fmt/core.h>

#include <charconv>

#include "toolchain/parser/declarations.h"

namespace smx::ptx {
namespace {

constexpr uint64_t kMaxInitialBytes = uint64_t{1} << 30;

class ModuleParser {
 public:
  explicit ModuleParser(Module& module) : module_(module), lexer_(module.text, module.origin) {}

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
    do {
      const std::string_view name = lexer_.expect(Token::Kind::Name, "a target");
      if (name.starts_with("sm_")) {
        std::from_chars(name.data() + 3, name.data() + name.size(), module_.target);
      } else if (name != "debug" && !name.starts_with("texmode_")) {
        lexer_.fail(fmt::format("the target option '{}' is not supported", name));
      }
    } while (lexer_.accept(","));
    if (module_.target == 0) lexer_.fail(".target names no architecture, such as sm_75");
  }

  void parse_directive() {
    if (lexer_.accept(".file")) return parse_file();
    if (lexer_.accept(".pragma")) return skip_pragma(lexer_);
    if (lexer_.accept(".section")) {  // Only debug information.
      lexer_.next();
      return lexer_.skip_braces();
    }
    if (lexer_.accept(".alias")) return parse_alias();
    const bool is_extern = lexer_.accept(".extern");
    for (const char* linkage : {".visible", ".weak", ".common"}) lexer_.accept(linkage);
    if (lexer_.accept(".entry")) return parse_routine(true);
    if (lexer_.accept(".func")) return parse_routine(false);
    std::optional<Declaration> storage = parse_storage(lexer_);
    if (!storage) lexer_.fail_expecting("a kernel, a function or a variable");
    storage->is_extern = is_extern;
    do {
      parse_variable(parse_declarator(lexer_, *storage));
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_file() {
    const uint32_t line = lexer_.peek().line;
    module_.file_index[parse_count(lexer_, UINT32_MAX)] = module_.files.size();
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
    const auto function = module_.routine_index.find(lexer_.peek().text);
    if (function == module_.routine_index.end()) lexer_.fail_expecting("a function");
    module_.routine_index[alias] = function->second;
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

  void parse_routine(bool is_kernel) {
    Routine routine;
    routine.is_kernel = is_kernel;
    routine.line = lexer_.peek().line;
    if (!is_kernel) routine.results = parse_parameters();
    routine.name = lexer_.expect(Token::Kind::Name, "a name");
    routine.parameters = parse_parameters();
    parse_tuning(routine);
    const auto [entry, is_new] =
        module_.routine_index.try_emplace(routine.name, module_.routines.size());
    if (is_new) module_.routines.push_back(routine);
    if (lexer_.accept(";")) return;
    Routine& known = module_.routines[entry->second];
    if (known.body) lexer_.fail(fmt::format("'{}' is defined twice", routine.name));
    routine.body = lexer_.position();
    lexer_.skip_braces();
    known = std::move(routine);
  }

  void parse_variable(Declaration declaration) {
    using enum Declaration::Kind;
    const auto known = module_.declarations.find(declaration.name);
    if (known != module_.declarations.end() && !known->second.is_extern) {
      if (declaration.is_extern) return;
      lexer_.fail(fmt::format("'{}' is defined twice", declaration.name));
    }
    if (declaration.kind == Register || declaration.kind == Parameter ||
        declaration.kind == Local) {
      lexer_.fail(fmt::format("'{}' must be declared inside a function", declaration.name));
    }
    if ((declaration.kind == Global || declaration.kind == Constant) && !declaration.is_extern) {
      define_variable(declaration);
    }
    module_.declarations[declaration.name] = declaration;
  }

  void define_variable(Declaration& declaration) {
    const bool is_constant = declaration.kind == Declaration::Kind::Constant;
    if (is_constant) {
      declaration.bank_offset = round_up(module_.constant_bytes, declaration.alignment);
    }
    module_.declarations[declaration.name] = declaration;  // Its own address may be its value.
    ModuleVariable variable;
    if (lexer_.accept("=")) {
      declaration.bytes = parse_initializer(declaration, variable, 0, 0);
    }
    variable.name = declaration.name;
    variable.space = is_constant ? Space::Constant : Space::Global;
    variable.bytes = declaration.bytes;
    variable.alignment = declaration.alignment;
    variable.bank_offset = declaration.bank_offset;
    if (is_constant) {
      if (variable.bank_offset + variable.bytes > kConstantBankBytes) {
        lexer_.fail(fmt::format("'{}' does not fit the {} bytes of constant memory", variable.name,
                                kConstantBankBytes));
      }
      module_.constant_bytes = variable.bank_offset + variable.bytes;
    }
    module_.variables.push_back(std::move(variable));
  }

  // Parses the value of the element at `offset`, inside `rank` braces, and returns its size.
  uint64_t parse_initializer(const Declaration& declaration, ModuleVariable& variable, size_t rank,
                             uint64_t offset) {
    uint64_t stride = declaration.type.bits / 8;
    if (rank == declaration.dimensions.size()) {
      const uint64_t bits = parse_element(declaration.type, variable, offset);
      if (offset + stride > kMaxInitialBytes) lexer_.fail("an initial value is limited to 1 GiB");
      variable.initial.resize(offset + stride);
      for (unsigned i = 0; i < stride; ++i) variable.initial[offset + i] = std::byte(bits >> 8 * i);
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
      if (count == size && size != 0) {
        lexer_.fail(fmt::format("'{}' has too many initial values", declaration.name));
      }
      parse_initializer(declaration, variable, rank + 1, offset + stride * count++);
    }
    lexer_.next();
    return stride * std::max(size, count);
  }

  uint64_t parse_element(Type type, ModuleVariable& variable, uint64_t offset) {
    if (!lexer_.at(Token::Kind::Name)) {
      const std::optional<uint64_t> bits = parse_literal(lexer_).as(type);
      if (!bits) lexer_.fail("this initial value does not suit the variable's type");
      return *bits;
    }
    if (!type.is_wide()) lexer_.fail("an address as an initial value needs a 64-bit type");
    const bool generic = lexer_.accept("generic");
    if (generic) lexer_.expect("(");
    const std::string_view name = lexer_.expect(Token::Kind::Name, "a name");
    if (generic) lexer_.expect(")");
    const uint64_t addend = parse_offset(lexer_);
    if (const auto routine = module_.routine_index.find(name);
        routine != module_.routine_index.end()) {
      return routine_address(routine->second) + addend;
    }
    const auto target = module_.declarations.find(name);
    if (target == module_.declarations.end() ||
        (target->second.kind != Declaration::Kind::Global &&
         target->second.kind != Declaration::Kind::Constant)) {
      lexer_.fail(fmt::format("'{}' is not a .global or .const variable", name));
    }
    if (!generic && target->second.kind == Declaration::Kind::Constant) {
      return target->second.bank_offset + addend;
    }
    variable.pointers.push_back({offset, std::string(name), static_cast<int64_t>(addend)});
    return 0;
  }

  Module& module_;
  Lexer lexer_;
};

}  // namespace

void parse_module(Module& module) { ModuleParser(module).parse(); }

}  // namespace smx::ptx
