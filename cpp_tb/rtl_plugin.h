// The Verilated SM is a shared library, so that an RTL edit relinks nothing else and SMs of other
// sizes can be built when they are first asked for.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "cpp_tb/plugin/entry.h"

namespace smx {

// The plug-in for an SM of this size. `library_folder` has the default one, without tracing; any
// other is built from the RTL into the user's cache folder, unless it is there already.
std::filesystem::path find_rtl_plugin(const Settings& settings, bool traced,
                                      const std::filesystem::path& library_folder);

class RtlPlugin {
 public:
  explicit RtlPlugin(const std::filesystem::path& file);

  std::unique_ptr<RtlSm> make_sm(const Settings& settings, unsigned sm) const {
    return std::unique_ptr<RtlSm>(make_(settings, sm));
  }

 private:
  decltype(&smx_make_rtl_sm) make_;
};

}  // namespace smx
