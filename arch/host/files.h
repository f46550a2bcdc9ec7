// Whole-file reads and writes that throw Error with the path and the system's reason.
#pragma once

#include <string>
#include <string_view>

namespace smx {

// A file that takes the place of an existing one only when it is whole. Until then it is a draft in
// the same folder. A link is followed, and a device or a pipe is written as it is.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();  // Removes the draft, unless it was committed.
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);  // Appends, with no buffer.
  void commit();

 private:
  std::string path_;
  std::string target_;
  std::string draft_;
  int descriptor_ = -1;
};

std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view contents);

// Leaves an existing file as it is, and creates none.
void check_writable(const std::string& path);

// The same for the file of an option. `--stats a.cu b.cu`, with the file's name forgotten, must not
// destroy a.cu, so it also refuses to replace a file whose name does not end in `suffix`.
void check_output(std::string_view flag, const std::string& path, std::string_view suffix);

}  // namespace smx
