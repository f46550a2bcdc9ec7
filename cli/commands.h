// The subcommands of smx. Each returns the exit status, or throws Error.
#pragma once

#include <string>

#include "arch/host/process.h"
#include "runtime/run_request.h"

namespace smx {

inline bool is_assembly_file(const std::string& path) {
  return path.ends_with(".s") || path.ends_with(".S");
}

int run_program_command(const RunRequest& request, const std::string& program,
                        const Command& arguments);
int disasm_command(const std::string& file);
int nvcc_command(const Command& arguments);

}  // namespace smx
