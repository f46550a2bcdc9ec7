#include "runtime/run_request.h"

#include <cstdio>
#include <cstdlib>

namespace smx {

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
