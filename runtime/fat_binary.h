// The container in which nvcc embeds a source file's GPU code in the host program.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "toolchain/ptx_module.h"

namespace smx {

struct EmbeddedPtx {
  std::string text;
  std::string origin;
  unsigned max_registers = 0;  // From -maxrregcount; 0 is no limit.
};

// What messages call a file's PTX: saxpy.ptx for kernels/saxpy.cu.
std::string ptx_name(std::string_view path);

// What to do about a program whose GPU code smx cannot read.
constexpr std::string_view kRebuildAdvice =
    "build it with `smx nvcc` in place of `nvcc`, or with `-cudart shared -arch=compute_75`";

// Everything here throws Error for damaged input.
class FatBinary {
 public:
  // From a running program, whose memory is trusted to hold all of it.
  explicit FatBinary(const void* start);
  // Takes the first one off the front of an executable's .nv_fatbin section.
  static FatBinary take_from(std::string_view& section);

  bool has_ptx() const { return find_ptx().has_value(); }
  // Linking adds some to any program: an empty one, and NVIDIA's device runtime.
  bool has_own_code() const;
  // The PTX for the oldest GPU. `program` names it if its source file's name was not kept.
  std::optional<EmbeddedPtx> ptx(std::string_view program) const;

 private:
  FatBinary() = default;
  std::optional<std::string_view> find_ptx() const;

  std::string_view entries_;
};

struct GpuCode {
  PtxModule ptx;
  unsigned max_registers = 0;
};

// Of one source file, or of all that were compiled with -rdc=true. Throws Error.
GpuCode link_gpu_code(const std::vector<FatBinary>& binaries, std::string_view program);

}  // namespace smx
