#include "cli/sweep/fingerprint.h"

#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "arch/host/files.h"
#include "runtime/binary_view.h"

namespace smx::sweep {
namespace {

constexpr size_t kChunkBytes = size_t{1} << 18;

// Itself if it is a file, and otherwise those under it, in order.
std::vector<std::string> files_at(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw Error("cannot read {}: {}", path, error.message());
  if (fs::is_regular_file(status)) return {path};
  if (!fs::is_directory(status)) throw Error("{} is neither a file nor a folder", path);
  std::vector<std::string> files;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(path, fs::directory_options::follow_directory_symlink)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

// Any write moves a file's ctime.
std::string stamp_of(const std::string& path) {
  std::string stamp = "+";
  for (const std::string& file : files_at(path)) {
    struct stat status {};
    stat(file.c_str(), &status);
    stamp += fmt::format("{} {} {}.{} ", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                         status.st_ctim.tv_nsec);
  }
  return stamp;
}

}  // namespace

std::string digest_of_text(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

std::string digest_of_path(const std::string& path) {
  std::string digests;
  std::string chunk(kChunkBytes, '\0');
  for (const std::string& file : files_at(path)) {
    digests += file.substr(path.size()) + '\0';
    std::ifstream stream(file, std::ios::binary);
    while (stream.read(chunk.data(), kChunkBytes).gcount() > 0)
      digests += digest_of_text({chunk.data(), static_cast<size_t>(stream.gcount())});
    if (!stream.eof()) throw Error("cannot read {}: {}", file, std::strerror(errno));
  }
  return digest_of_text(digests);
}

std::string digest_of_program(const std::string& path) {
  const std::string contents = read_file(path);
  if (!contents.starts_with(ELFMAG) || contents[EI_CLASS] != ELFCLASS64)
    return digest_of_text(contents);
  const BinaryView file(contents, path);
  const auto header = file.read<Elf64_Ehdr>(0);
  std::string digests;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = file.read<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
    if ((section.sh_flags & SHF_ALLOC) == 0 || section.sh_type == SHT_NOTE) continue;
    digests += section.sh_type == SHT_NOBITS
                   ? std::to_string(section.sh_size)
                   : digest_of_text(file.slice(section.sh_offset, section.sh_size));
  }
  return digest_of_text(digests.empty() ? contents : digests);
}

const std::string& WatchedFiles::add(const std::string& path) {
  if (!files_.contains(path)) {
    const std::string stamp = stamp_of(path);
    files_[path] = {digest_of_path(path), stamp};
  }
  return digest(path);
}

void WatchedFiles::check(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    File& file = files_.at(path);
    const std::string stamp = stamp_of(path);
    if (stamp != file.stamp && digest_of_path(path) != file.digest) {
      throw Error(
          "{} changed during the sweep, so later results would not compare with earlier "
          "ones; run the sweep again",
          path);
    }
    file.stamp = stamp;
  }
}

}  // namespace smx::sweep
