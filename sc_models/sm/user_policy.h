// A user's own policy: one C++ file, compiled when it is first asked for and kept in the cache.
#pragma once

#include <memory>
#include <string>

#include "sc_models/sm/policy.h"

namespace smx::sm {

// The path of the file's library, which changes whenever the file or what it includes does. Throws
// Error if it does not compile, after the compiler's messages.
std::string build_user_policy(const std::string& file);

// The policy in settings.policy_file, as that was when this process first asked for it.
std::unique_ptr<Policy> make_user_policy(const Settings& settings);

}  // namespace smx::sm
