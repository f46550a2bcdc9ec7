#include "cli/executable.h"

#include <elf.h>

#include <algorithm>
#include <cctype>

#include "arch/host/files.h"
#include "runtime/binary_view.h"

namespace smx {

Executable::Executable(const std::string& path) : path_(path), contents_(read_file(path)) {
  if (contents_.starts_with(ELFMAG) && contents_[EI_CLASS] == ELFCLASS64) read_sections();
}

void Executable::read_sections() {
  const BinaryView file(contents_, path_);
  const auto header = file.read<Elf64_Ehdr>(0);
  const auto section_at = [&](size_t index) {
    return file.read<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const auto bytes_of = [&](const Elf64_Shdr& section) {
    return file.slice(section.sh_offset, section.sh_size);
  };
  const auto string_in = [&](size_t table, uint64_t offset) {
    return BinaryView(bytes_of(section_at(table)), path_).c_string(offset);
  };

  bool needs_driver = false;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = section_at(index);
    const std::string_view name = string_in(header.e_shstrndx, section.sh_name);
    if (name == ".nv_fatbin") {
      for (std::string_view rest = bytes_of(section); !rest.empty();)
        modules_.push_back({FatBinary::take_from(rest)});
    } else if (name == "__nv_relfatbin") {
      modules_.emplace_back();
      for (std::string_view rest = bytes_of(section); !rest.empty();)
        modules_.back().push_back(FatBinary::take_from(rest));
    } else if (section.sh_type == SHT_DYNSYM) {
      for (uint64_t offset = 0; offset < section.sh_size; offset += sizeof(Elf64_Sym)) {
        const auto symbol = file.read<Elf64_Sym>(section.sh_offset + offset);
        if (symbol.st_shndx != SHN_UNDEF) continue;
        const std::string_view import = string_in(section.sh_link, symbol.st_name);
        imports_runtime_ |= import == "__cudaRegisterFatBinary";
        if (import.size() > 2 && import.starts_with("cu") && std::isupper(import[2]) != 0)
          driver_calls_.emplace_back(import);
      }
    } else if (section.sh_type == SHT_DYNAMIC) {
      for (uint64_t offset = 0; offset < section.sh_size; offset += sizeof(Elf64_Dyn)) {
        const auto entry = file.read<Elf64_Dyn>(section.sh_offset + offset);
        has_fixed_search_path_ |= entry.d_tag == DT_RPATH;
        if (entry.d_tag != DT_NEEDED) continue;
        const std::string_view library = string_in(section.sh_link, entry.d_un.d_val);
        if (library.starts_with("libcudart.so")) runtime_library_ = library;
        needs_driver |= library.starts_with("libcuda.so");
      }
    }
  }
  was_linked_by_nvcc_ = !modules_.empty();
  for (std::vector<FatBinary>& module : modules_)
    std::erase_if(module, [](const FatBinary& binary) { return !binary.has_own_code(); });
  std::erase_if(modules_, [](const std::vector<FatBinary>& module) { return module.empty(); });
  if (!needs_driver) driver_calls_.clear();
}

void Executable::check_ptx() const {
  const auto has_ptx = [](const std::vector<FatBinary>& module) {
    return std::ranges::any_of(module, &FatBinary::has_ptx);
  };
  if (!has_gpu_code() || std::ranges::any_of(modules_, has_ptx)) return;
  throw Error("{} holds machine code for real GPUs but no PTX: {}", path_, kRebuildAdvice);
}

void Executable::check_runtime() const {
  if (!imports_runtime_ && (has_gpu_code() || (was_linked_by_nvcc_ && runtime_library_.empty())))
    throw Error("{} has NVIDIA's CUDA runtime linked in statically: {}", path_, kRebuildAdvice);
  if (!runtime_library_.empty() && runtime_library_ != "libcudart.so.12" &&
      runtime_library_ != "libcudart.so.13") {
    throw Error(
        "{} needs {}, and smx stands in only for CUDA 12 and 13: rebuild it with one of those",
        path_, runtime_library_);
  }
}

}  // namespace smx
