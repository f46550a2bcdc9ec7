// Suggests the known name that a misspelt one was meant to be.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smx {

// The first of `known`, which is not empty, that takes the fewest single-letter edits to reach.
std::string nearest_name(std::string_view name, const std::vector<std::string>& known);

}  // namespace smx
