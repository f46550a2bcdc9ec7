// smx disasm: the machine code of every kernel in a file.
#include <algorithm>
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

std::vector<GpuCode> code_in(const std::string& file) {
  std::vector<GpuCode> modules;
  if (file.ends_with(".ptx")) {
    modules.push_back({PtxModule(read_file(file), file)});
  } else if (file.ends_with(".cu")) {
    modules.push_back({PtxModule(read_file(compile_cached(file, CompileTo::Ptx)), ptx_name(file))});
  } else {
    const Executable executable(file);
    executable.check_ptx();
    if (!executable.has_gpu_code())
      throw Error("{} is not a .cu, .ptx or .s file, nor an executable with GPU code", file);
    for (const std::vector<FatBinary>& binaries : executable.modules()) {
      if (std::ranges::any_of(binaries, &FatBinary::has_ptx))
        modules.push_back(link_gpu_code(binaries, file));
    }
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
  for (const GpuCode& code : code_in(file)) {
    const ModuleLayout layout = place_variables(code, memory, settings);
    for (const std::string& symbol : code.ptx.kernel_names()) {
      try {
        const KernelImage image = code.ptx.translate(symbol, layout.options);
        fmt::print("{}// {}, from {}\n{}", listed++ == 0 ? "" : "\n", source_name(symbol),
                   image.origin, disassemble(image));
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
