// Whole-file reads and writes that throw Error with the path and the system's reason.
#pragma once

#include <string>
#include <string_view>

namespace smx {

std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view contents);

// Leaves an existing file as it is, and creates none.
void check_writable(const std::string& path);

}  // namespace smx
