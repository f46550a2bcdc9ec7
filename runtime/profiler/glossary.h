// The one definition of each figure, for the page and for docs/counters.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace smx::profiler {

struct Definition {
  std::string_view key;
  std::string_view unit;
  std::string_view meaning;
};

struct DefinitionGroup {
  std::string_view title;
  std::string_view introduction;
  std::vector<Definition> definitions;
};

std::vector<DefinitionGroup> glossary();

// What `smx counters` prints.
std::string glossary_markdown();

}  // namespace smx::profiler
