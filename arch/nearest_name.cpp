#include "arch/nearest_name.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace smx {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string nearest_name(std::string_view name, const std::vector<std::string>& known) {
  // A name that is only part of a known one, such as a key without its table, is nearest to that.
  const auto distance = [name](const std::string& candidate) {
    return std::pair(candidate.find(name) == std::string::npos, edit_distance(name, candidate));
  };
  return *std::min_element(known.begin(), known.end(), [&](const auto& left, const auto& right) {
    return distance(left) < distance(right);
  });
}

}  // namespace smx
