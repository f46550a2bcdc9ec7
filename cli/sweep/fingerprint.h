// Tells whether the files behind a result are still the same.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace smx::sweep {

std::string digest_of_text(std::string_view text);  // Sixteen hexadecimal digits.

// Of a file's contents, or of the names and contents of all the files under a folder.
std::string digest_of_path(const std::string& path);

// Of an ELF program's code and data. It leaves out the symbols and the build's id, which nvcc makes
// anew each time. Any other file counts whole.
std::string digest_of_program(const std::string& path);

// Files with the digests that they had when the sweep was planned.
class WatchedFiles {
 public:
  // Returns the digest, and reads each file only once. Throws Error.
  const std::string& add(const std::string& path);
  void expect(const std::string& path, const std::string& digest) { files_[path] = {digest, ""}; }
  const std::string& digest(const std::string& path) const { return files_.at(path).digest; }

  // Throws Error if one has changed. It reads a file again only if that has been touched.
  void check(const std::vector<std::string>& paths);

 private:
  struct File {
    std::string digest;
    std::string stamp;
  };
  std::map<std::string, File> files_;
};

}  // namespace smx::sweep
