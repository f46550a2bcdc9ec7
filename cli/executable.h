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

  bool has_gpu_code() const { return !fat_binaries_.empty(); }
  const std::vector<FatBinary>& fat_binaries() const { return fat_binaries_; }
  const std::string& runtime_library() const {
    return runtime_library_;
  }  // Such as libcudart.so.13, or empty.
  bool has_fixed_search_path() const {
    return has_fixed_search_path_;
  }  // DT_RPATH, which beats LD_LIBRARY_PATH.

  // Each throws Error with the fix. The first is for GPU code that smx cannot read.
  void check_ptx() const;
  void check_runtime() const;

 private:
  void read_sections();

  std::string path_;
  std::string contents_;
  std::vector<FatBinary> fat_binaries_;
  std::string runtime_library_;
  bool imports_runtime_ = false;
  bool has_fixed_search_path_ = false;
  bool has_relocatable_code_ = false;
};

}  // namespace smx
