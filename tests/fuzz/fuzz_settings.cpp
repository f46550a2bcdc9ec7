// Any text, as a settings file or as the value of --set, must give settings or an Error.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "arch/error.h"
#include "arch/settings.h"

namespace {

struct ScratchFile {
  const std::string path =
      std::filesystem::temp_directory_path() / fmt::format("smx-fuzz-{}.toml", getpid());
  ~ScratchFile() { unlink(path.c_str()); }
};

void load(const std::string& gpu, const std::vector<std::string>& overrides) {
  try {
    smx::setting_rows(smx::load_settings(gpu, overrides));
  } catch (const smx::Error&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const ScratchFile file;
  const std::string text(data, size);
  unlink(file.path.c_str());  // Truncating it would make the file system wait for the disk.
  std::ofstream(file.path, std::ios::binary) << text;
  load(file.path, {});
  load("k40", {text});
  return 0;
}
