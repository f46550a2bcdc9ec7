#include "arch/host/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

#include "arch/error.h"

namespace smx {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFileBytes = size_t{1} << 30;
constexpr unsigned kMaxLinks = 40;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail(const char* verb, const std::string& path, int reason = errno) {
  throw Error("cannot {} {}: {}", verb, path, std::strerror(reason));
}

// The plain file that a path leads to, which need not exist. It is empty for anything else, and for
// a descriptor such as /dev/stdout, whose owner would go on writing to the file that was replaced.
std::string file_behind(const std::string& name) {
  std::error_code unknown;
  fs::path path = fs::absolute(name, unknown);
  for (unsigned links = 0; links < kMaxLinks && fs::is_symlink(path, unknown); ++links) {
    const fs::path folder = fs::canonical(path.parent_path(), unknown);
    if (folder.string().starts_with("/proc/")) return "";
    path = folder / fs::read_symlink(path, unknown);
  }
  return fs::exists(path, unknown) && !fs::is_regular_file(path, unknown) ? "" : path;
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

OutputFile::OutputFile(std::string path) : path_(std::move(path)), target_(file_behind(path_)) {
  struct stat old {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists ? access(path_.c_str(), W_OK) != 0 : errno != ENOENT) fail("write", path_);
  if (target_.empty()) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
  } else {
    static std::atomic<unsigned> drafts = 0;
    do {
      draft_ = fs::path(target_).replace_filename(fmt::format(".smx-{}-{}", getpid(), drafts++));
      descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor_ < 0 && errno == EEXIST);
  }
  if (descriptor_ < 0) fail("write", path_);
  if (exists && !draft_.empty()) fchmod(descriptor_, old.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail("write", path_);
    if (count > 0) bytes.remove_prefix(count);
  }
}

// A network's file system tells of a full disk only when the file is closed.
void OutputFile::commit() {
  if (close(std::exchange(descriptor_, -1)) != 0) fail("write", path_);
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail("write", path_);
  draft_.clear();
}

void write_file(const std::string& path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.commit();
}

void check_writable(const std::string& path) {
  std::error_code unknown;
  if (fs::is_directory(path, unknown) || path.ends_with('/')) fail("write", path, EISDIR);
  if (!file_behind(path).empty()) {
    const OutputFile trial(path);
  } else if (access(path.c_str(), W_OK) != 0) {  // Opening a pipe would wait for its reader.
    fail("write", path);
  }
}

void check_output(std::string_view flag, const std::string& path, std::string_view suffix) {
  const std::string target = file_behind(path);
  std::error_code unknown;
  if (!path.ends_with(suffix) && !target.ends_with(suffix) && fs::exists(target, unknown))
    throw Error("{}: will not replace {}, which does not end in {}", flag, path, suffix);
  check_writable(path);
}

}  // namespace smx
