// What an ELF file says about its use of CUDA.
#pragma once

#include <string>
#include <vector>

#include "runtime/fat_binary.h"

namespace smx {

class Executable {
 public:
  // Any other kind of file, such as a script, simply has no GPU code. Throws Error.
  explicit Executable(const std::string& path);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;

  bool has_gpu_code() const { return !modules_.empty(); }
  // The fat binary of each source file, but one list for all that were compiled with -rdc=true.
  const std::vector<std::vector<FatBinary>>& modules() const { return modules_; }
  // Such as libcudart.so.13, or empty.
  const std::string& runtime_library() const { return runtime_library_; }
  // The functions of the driver API that it needs.
  const std::vector<std::string>& driver_calls() const { return driver_calls_; }
  // DT_RPATH, which beats LD_LIBRARY_PATH.
  bool has_fixed_search_path() const { return has_fixed_search_path_; }

  // Each throws Error with the fix. The first is for GPU code that smx cannot read.
  void check_ptx() const;
  void check_runtime() const;

 private:
  void read_sections();

  std::string path_;
  std::string contents_;
  std::vector<std::vector<FatBinary>> modules_;
  std::vector<std::string> driver_calls_;
  std::string runtime_library_;
  bool was_linked_by_nvcc_ = false;
  bool imports_runtime_ = false;
  bool has_fixed_search_path_ = false;
};

}  // namespace smx
