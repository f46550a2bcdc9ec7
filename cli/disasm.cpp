// smx disasm: the machine code of every kernel in a file.
#include <cstdlib>

#include "arch/error.h"
#include "arch/host/files.h"
#include "cli/commands.h"
#include "cli/compile_cache.h"
#include "cli/executable.h"
#include "runtime/console.h"
#include "runtime/module_layout.h"
#include "toolchain/assembly/assembler.h"
#include "toolchain/assembly/disassembler.h"

namespace smx {
namespace {

std::vector<EmbeddedPtx> ptx_in(const std::string& file) {
  if (file.ends_with(".ptx")) return {{read_file(file), file}};
  if (file.ends_with(".cu"))
    return {{read_file(compile_cached(file, CompileTo::Ptx)), ptx_name(file)}};
  const Executable executable(file);
  executable.check_ptx();
  if (!executable.has_gpu_code())
    throw Error("{} is not a .cu, .ptx or .s file, nor an executable with GPU code", file);
  std::vector<EmbeddedPtx> modules;
  for (const FatBinary& binary : executable.fat_binaries()) {
    if (auto ptx = binary.ptx(file)) modules.push_back(std::move(*ptx));
  }
  return modules;
}

}  // namespace

int disasm_command(const std::string& file) {
  if (is_assembly_file(file)) {
    fmt::print("{}", disassemble(assemble(read_file(file), file).kernel));
    return EXIT_SUCCESS;
  }
  const Settings settings;
  DeviceMemory memory(settings);
  size_t listed = 0;
  size_t refused = 0;
  for (EmbeddedPtx& ptx : ptx_in(file)) {
    const PtxModule module(std::move(ptx.text), ptx.origin);
    const ModuleLayout layout = place_variables(module, memory, settings);
    for (const std::string& symbol : module.kernel_names()) {
      try {
        const std::string listing = disassemble(module.translate(symbol, layout.options));
        fmt::print("{}// {}, from {}\n{}", listed++ == 0 ? "" : "\n", source_name(symbol),
                   ptx.origin, listing);
      } catch (const Error& error) {
        say_error(error.what());
        ++refused;
      }
    }
  }
  if (listed + refused == 0) throw Error("{} has no kernels", file);
  return refused == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace smx
