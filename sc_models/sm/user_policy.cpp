#include "sc_models/sm/user_policy.h"

#include <dlfcn.h>

#include <map>
#include <mutex>

#include "arch/error.h"
#include "arch/host/files.h"
#include "arch/host/process.h"

namespace smx::sm {
namespace {

using MakePolicy = Policy* (*)(const Settings&);

// The library stays loaded for the life of the process, as the policies that it makes may.
MakePolicy load_user_policy(const std::string& file) {
  void* library = dlopen(build_user_policy(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error("cannot load the policy {}: {}", file, dlerror());
  void* entry = dlsym(library, "smx_make_policy");
  if (entry == nullptr) throw Error("{} names no policy: end it with SMX_POLICY(YourClass)", file);
  return reinterpret_cast<MakePolicy>(entry);
}

}  // namespace

std::string build_user_policy(const std::string& file) {
  read_file(file);  // For its message, if that fails.
  const ScratchFile output;
  if (run_command({SMX_POLICY_SCRIPT, file}, {.output = output.descriptor()}).status != 0)
    throw Error("g++ could not compile the policy {}", file);
  const std::string line = read_file(output.path());
  return line.substr(0, line.size() - 1);
}

std::unique_ptr<Policy> make_user_policy(const Settings& settings) {
  static std::mutex mutex;
  static std::map<std::string, MakePolicy> loaded;
  const std::scoped_lock lock(mutex);
  MakePolicy& make = loaded[settings.policy_file];
  if (make == nullptr) make = load_user_policy(settings.policy_file);
  return std::unique_ptr<Policy>(make(settings));
}

}  // namespace smx::sm
