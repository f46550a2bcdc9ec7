#include "toolchain/parser/linker.h"

#include <algorithm>
#include <utility>

#include "arch/error.h"

namespace smx::ptx {
namespace {

// Whether a definition takes the place of what is known. The first weak one serves until a visible
// one comes.
bool replaces(Linkage known, Linkage found, const Source& source, uint32_t line,
              std::string_view name) {
  if (known == Linkage::Extern) return true;
  if (known != Linkage::Weak && found != Linkage::Weak) {
    throw Error("{}:{}: '{}' is defined twice", source.origin, line, name);
  }
  return found != Linkage::Weak;
}

const Entity* find(const Source& source, std::string_view name, bool is_routine) {
  const auto found = source.names.find(name);
  return found != source.names.end() && found->second.is_routine == is_routine ? &found->second
                                                                               : nullptr;
}

}  // namespace

const Routine* Module::routine(const Source& source, std::string_view name) const {
  const Entity* entity = find(source, name, true);
  return entity != nullptr ? &routines[entity->index] : nullptr;
}

const Declaration* Module::declaration(const Source& source, std::string_view name) const {
  const Entity* entity = find(source, name, false);
  return entity != nullptr ? &declarations[entity->index] : nullptr;
}

uint32_t Linker::resolve(Source& source, std::string_view name, Entity fresh, Linkage linkage,
                         uint32_t line) {
  const auto [entry, is_new] = source.names.try_emplace(name, fresh);
  if (is_new && linkage != Linkage::Private) {
    entry->second = shared_.try_emplace(name, fresh).first->second;
  }
  if (entry->second.is_routine != fresh.is_routine) {
    throw Error("{}:{}: '{}' is both a function and a variable", source.origin, line, name);
  }
  return entry->second.index;
}

void Linker::add(Source& source, Routine routine, Linkage linkage) {
  const auto fresh = static_cast<uint32_t>(module_.routines.size());
  const uint32_t index = resolve(source, routine.name, {true, fresh}, linkage, routine.line);
  if (index == fresh) {
    module_.routines.push_back(routine);
    routine_linkages_.push_back(Linkage::Extern);
  }
  if (linkage == Linkage::Extern) linkage = Linkage::Visible;
  if (routine.body &&
      replaces(routine_linkages_[index], linkage, source, routine.line, routine.name)) {
    routine.address_is_taken = module_.routines[index].address_is_taken;
    module_.routines[index] = std::move(routine);
    routine_linkages_[index] = linkage;
  }
}

uint32_t Linker::declare(Source& source, const Declaration& variable, Linkage linkage,
                         uint32_t line) {
  const auto fresh = static_cast<uint32_t>(definitions_.size());
  const uint32_t index = resolve(source, variable.name, {false, fresh}, linkage, line);
  if (index == fresh) definitions_.emplace_back().declaration = variable;
  Declaration& known = definitions_[index].declaration;
  if (known.kind != variable.kind) {
    throw Error("{}:{}: '{}' is declared in two state spaces", source.origin, line, variable.name);
  }
  known.alignment = std::max(known.alignment, variable.alignment);
  return index;
}

void Linker::define(uint32_t index, Definition definition) {
  Definition& known = definitions_[index];
  const Declaration& found = definition.declaration;
  if (replaces(known.linkage, definition.linkage, *definition.source, definition.line,
               found.name) ||
      (known.linkage == Linkage::Weak && found.bytes > known.declaration.bytes)) {
    known = std::move(definition);
  }
}

std::string Linker::unique_name(std::string_view name, Linkage linkage) {
  if (linkage != Linkage::Private) return std::string(name);
  const uint32_t others = private_counts_[name]++ + (shared_.contains(name) ? 1 : 0);
  return others == 0 ? std::string(name) : fmt::format("{}@{}", name, others);
}

void Linker::place(Definition& definition) {
  Declaration& declaration = definition.declaration;
  declaration.variable = module_.variables.size();
  ModuleVariable& variable = module_.variables.emplace_back();
  variable.name = unique_name(declaration.name, definition.linkage);
  variable.managed = declaration.is_managed;
  variable.bytes = declaration.bytes;
  variable.alignment = declaration.alignment;
  variable.initial = std::move(definition.initial);
  if (declaration.kind != Declaration::Kind::Constant) return;
  variable.space = Space::Constant;
  const uint64_t offset = round_up(module_.constant_bytes, declaration.alignment);
  if (offset + variable.bytes > kConstantBankBytes) {
    throw Error("{}:{}: '{}' does not fit the {} bytes of constant memory",
                definition.source->origin, definition.line, declaration.name, kConstantBankBytes);
  }
  variable.bank_offset = declaration.bank_offset = offset;
  module_.constant_bytes = offset + variable.bytes;
}

void Linker::finish() {
  using enum Declaration::Kind;
  for (const auto& [index, target] : aliases_) {
    Routine& alias = module_.routines[index];
    Routine copy = module_.routines[target];
    copy.name = alias.name;
    copy.address_is_taken = alias.address_is_taken;
    alias = std::move(copy);
  }
  for (uint32_t index = 0; index < module_.routines.size(); ++index) {
    Routine& routine = module_.routines[index];
    routine.linked_name = unique_name(routine.name, routine_linkages_[index]);
    if (routine.is_kernel && routine.body) module_.kernels[routine.linked_name] = index;
  }
  for (Definition& definition : definitions_) {
    Declaration& declaration = definition.declaration;
    declaration.is_extern = definition.linkage == Linkage::Extern;
    if (!declaration.is_extern && (declaration.kind == Global || declaration.kind == Constant)) {
      place(definition);
    }
    module_.declarations.push_back(declaration);
  }
  for (Definition& definition : definitions_) {
    for (auto& [pointer, index, is_generic] : definition.pointers) {
      const Declaration& target = module_.declarations[index];
      if (!target.variable) {
        throw Error("{}:{}: '{}' is not a .global or .const variable that is defined",
                    definition.source->origin, definition.line, target.name);
      }
      ModuleVariable& variable = module_.variables[definition.declaration.variable.value()];
      if (target.kind == Constant && !is_generic) {
        pointer.fill_in(variable.initial, target.bank_offset);
      } else {
        pointer.variable = module_.variables[*target.variable].name;
        variable.pointers.push_back(pointer);
      }
    }
  }
}

}  // namespace smx::ptx
