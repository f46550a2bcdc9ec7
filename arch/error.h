// The exception for anything a user can cause. Its message names the cause and the place.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace smx {

class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace smx
