// Any text must give code that decodes, or an Error.
#include <cstdlib>

#include "arch/error.h"
#include "arch/instruction.h"
#include "toolchain/ptx_module.h"

namespace {

void translate_all(const smx::PtxModule& module, uint32_t max_registers) {
  smx::TranslateOptions options;
  options.max_registers = max_registers;
  for (const smx::ModuleVariable& variable : module.variables()) {
    options.addresses[variable.name] = smx::kCodeBase + variable.bank_offset;
  }
  for (const smx::ModuleVariable& variable : module.variables()) {
    if (variable.initial_value(options.addresses).size() > variable.bytes) std::abort();
  }
  for (const std::string& name : module.kernel_names()) {
    const smx::KernelImage image = module.translate(name, options);
    if (image.registers > max_registers || image.lines.size() != image.code.size()) std::abort();
    for (const uint64_t word : image.code) {
      if (smx::encode(smx::decode(word)) != word) std::abort();
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    translate_all(smx::PtxModule({data, size}, "fuzz.ptx"), size % 2 == 0 ? 255 : 16);
  } catch (const smx::Error& error) {
    if (!std::string_view(error.what()).starts_with("fuzz.ptx:")) throw;  // It names no place.
  }
  return 0;
}
