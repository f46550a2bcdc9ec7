#include "arch/host/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "arch/error.h"

namespace smx {
namespace {

constexpr size_t kMaxFileBytes = size_t{1} << 30;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail(const char* verb, const std::string& path, int reason = errno) {
  throw Error("cannot {} {}: {}", verb, path, std::strerror(reason));
}

}  // namespace

std::string read_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail("read", path);
  std::string contents;
  std::array<char, 65536> chunk;
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    if (contents.size() + count > kMaxFileBytes) throw Error("{} is larger than 1 GiB", path);
    contents.append(chunk.data(), count);
  }
  if (std::ferror(file.get()) != 0) fail("read", path);
  return contents;
}

void write_file(const std::string& path, std::string_view contents) {
  const File file(std::fopen(path.c_str(), "wbe"));
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get()) != 0) {
    fail("write", path);
  }
}

void check_writable(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) fail("write", path, EISDIR);
    if (access(path.c_str(), W_OK) != 0) fail("write", path);
  } else {
    if (!File(std::fopen(path.c_str(), "wbxe"))) fail("write", path);
    std::remove(path.c_str());
  }
}

}  // namespace smx
