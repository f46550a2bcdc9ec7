// The results of a batch so far, and the progress that the user sees.
#pragma once

#include <chrono>
#include <string>
#include <unordered_map>
#include <vector>

#include "cli/sweep/batch.h"
#include "cli/sweep/store.h"

namespace smx::sweep {

class Tally {
 public:
  Tally(const Batch& batch, const Store& store);

  // Takes in what the store has gained.
  void refresh();
  void add(const Point& point, const PointResult& result);

  const PointResult& result(const Point& point) const { return entries_.at(point.key).result; }
  // Those with no result yet. Points that have the same key are there once.
  std::vector<const Point*> pending() const;
  size_t count(Status status) const { return counts_.at(static_cast<size_t>(status)); }

  // On a terminal one line rewrites itself. Elsewhere a line is added now and then.
  void show_progress(std::string_view remark = "");

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    const Point* first = nullptr;
    size_t points = 0;
    PointResult result;
  };

  void load(const Point& point);

  const Batch& batch_;
  const Store& store_;
  std::unordered_map<std::string, Entry> entries_;
  std::array<size_t, 3> counts_{};
  size_t pending_at_start_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_line_ = start_;
};

}  // namespace smx::sweep
