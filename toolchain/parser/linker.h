// Decides which names of a module's sources are one thing, and lays out its variables.
#pragma once

#include <unordered_map>
#include <vector>

#include "toolchain/parser/syntax.h"

namespace smx::ptx {

enum class Linkage : uint8_t { Private, Extern, Weak, Visible };

// A variable's definition, in which other variables have no names or places yet.
struct Definition {
  struct Pointer {
    ModuleVariable::Pointer place;
    uint32_t declaration = 0;
    bool is_generic = false;
  };
  Declaration declaration;
  Linkage linkage = Linkage::Extern;
  const Source* source = nullptr;
  uint32_t line = 0;
  std::vector<std::byte> initial;
  std::vector<Pointer> pointers;
};

class Linker {
 public:
  explicit Linker(Module& module) : module_(module) {}

  // Makes a name known in its source. These throw Error if it is defined twice.
  void add(Source& source, Routine routine, Linkage linkage);
  uint32_t declare(Source& source, const Declaration& variable, Linkage linkage, uint32_t line);
  void define(uint32_t index, Definition definition);
  void alias(uint32_t routine, uint32_t target) { aliases_.emplace_back(routine, target); }

  // Sets the module's variables, kernels and linked names.
  void finish();

 private:
  uint32_t resolve(Source& source, std::string_view name, Entity fresh, Linkage linkage,
                   uint32_t line);
  std::string unique_name(std::string_view name, Linkage linkage);
  void place(Definition& definition);

  Module& module_;
  std::unordered_map<std::string_view, Entity> shared_;
  std::unordered_map<std::string_view, uint32_t> private_counts_;
  std::vector<Linkage> routine_linkages_;
  std::vector<std::pair<uint32_t, uint32_t>> aliases_;
  std::vector<Definition> definitions_;
};

}  // namespace smx::ptx
