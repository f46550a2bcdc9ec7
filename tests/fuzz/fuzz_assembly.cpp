// Any text must give an Error, or code whose listing assembles to the same code.
#include <cstdlib>

#include "arch/error.h"
#include "toolchain/assembly/assembler.h"
#include "toolchain/assembly/disassembler.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  smx::KernelImage kernel;
  try {
    kernel = smx::assemble({data, size}, "fuzz.s").kernel;
  } catch (const smx::Error&) {
    return 0;
  }
  if (smx::assemble(smx::disassemble(kernel), "listing.s").kernel.code != kernel.code) std::abort();
  return 0;
}
