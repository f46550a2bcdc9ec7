#include "runtime/module_layout.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "arch/error.h"

namespace smx {

ModuleLayout place_variables(const PtxModule& module, DeviceMemory& memory,
                             const Settings& settings) {
  ModuleLayout layout;
  layout.options.max_registers = settings.max_thread_registers;
  const auto allocate = [&](uint64_t bytes, uint64_t alignment, const std::string& name) {
    const uint64_t slack = alignment > DeviceMemory::kAlignment ? alignment : 0;
    const auto address = memory.allocate(std::max<uint64_t>(bytes + slack, 1), name);
    if (!address) throw Error("the GPU has no room for {}, of {} bytes", name, bytes);
    layout.allocations.push_back(*address);
    return (*address + alignment - 1) / alignment * alignment;
  };
  if (module.constant_bytes() != 0)
    layout.user_constants = allocate(module.constant_bytes(), 1, "__constant__");

  auto& addresses = layout.options.addresses;
  for (const ModuleVariable& variable : module.variables()) {
    addresses[variable.name] =
        variable.space == Space::Constant
            ? layout.user_constants + variable.bank_offset
            : allocate(variable.bytes, variable.alignment, source_name(variable.name));
  }
  for (const ModuleVariable& variable : module.variables()) {
    const uint64_t address = addresses[variable.name];
    memory.write(address, variable.initial);
    for (const ModuleVariable::Pointer& pointer : variable.pointers) {
      const auto target = addresses.find(pointer.variable);
      if (target == addresses.end())
        throw Error("{} holds the address of {}, which is not a variable", variable.name,
                    pointer.variable);
      const uint64_t value = target->second + pointer.addend;
      memory.write(address + pointer.offset, std::as_bytes(std::span(&value, 1)));
    }
  }
  return layout;
}

std::string source_name(const std::string& symbol) {
  char* demangled = symbol.starts_with("_Z")
                        ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                        : nullptr;
  if (demangled == nullptr) return symbol;
  std::string name = demangled;
  std::free(demangled);
  if (name.starts_with("void ")) name.erase(0, 5);
  if (name.ends_with(')')) {  // Drop the parameters.
    size_t start = name.size();
    int depth = 0;
    do {
      --start;
      depth += (name[start] == ')') - (name[start] == '(');
    } while (depth != 0 && start != 0);
    name.resize(start);
  }
  return name;
}

}  // namespace smx
