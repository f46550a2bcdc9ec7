#include "runtime/run_request.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "arch/error.h"

namespace smx {

uint64_t parse_number(std::string_view flag, std::string_view text, uint64_t lowest,
                      uint64_t highest) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < lowest || value > highest) {
    throw Error("{}: '{}' is not a whole number from {} to {}", flag, text, lowest, highest);
  }
  return value;
}

RunRequest request_from_environment() {
  RunRequest request;
  for (const RunOption& option : kRunOptions) {
    const char* value = std::getenv(option.variable);
    if (value != nullptr && *value != '\0') request.*option.member = value;
  }
  return request;
}

void export_request(const RunRequest& request) {
  for (const RunOption& option : kRunOptions)
    setenv(option.variable, (request.*option.member).c_str(), 1);
}

void post(RunEvent event) {
  const char* path = std::getenv(kEventFileVariable);
  std::FILE* file = path == nullptr ? nullptr : std::fopen(path, "ae");
  if (file == nullptr) return;
  std::fputc(static_cast<char>(event), file);
  std::fclose(file);
}

}  // namespace smx
