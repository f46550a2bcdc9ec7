#include "cli/sweep/tally.h"

#include <unistd.h>

#include "cli/sweep/text.h"
#include "runtime/console.h"

namespace smx::sweep {
namespace {

constexpr size_t kFailuresShown = 20;
constexpr auto kLinePeriod = std::chrono::seconds(10);

std::string duration_text(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Tally::Tally(const Batch& batch, const Store& store) : batch_(batch), store_(store) {
  for (const Point& point : batch.points) {
    Entry& entry = entries_[point.key];
    if (entry.points++ == 0) entry.first = &point;
  }
  counts_[static_cast<size_t>(Status::Pending)] = batch.points.size();
  for (const Point* point : pending()) load(*point);
  pending_at_start_ = count(Status::Pending);
}

void Tally::load(const Point& point) {
  const PointResult result = store_.load(point.key);
  if (result.status == Status::Ok || result.timeout == batch_.timeout) add(point, result);
}

// A listing also makes a network's file system show what other machines have added.
void Tally::refresh() {
  const std::unordered_set<std::string> stored = store_.keys();
  for (const Point* point : pending()) {
    if (stored.contains(point->key)) load(*point);
  }
}

void Tally::add(const Point& point, const PointResult& result) {
  Entry& entry = entries_.at(point.key);
  if (result.status == Status::Failed && count(Status::Failed) < kFailuresShown)
    say(fmt::format("smx: {} failed: {}\n", printable(point.title), result.cause));
  counts_.at(static_cast<size_t>(entry.result.status)) -= entry.points;
  counts_.at(static_cast<size_t>(result.status)) += entry.points;
  entry.result = result;
}

std::vector<const Point*> Tally::pending() const {
  std::vector<const Point*> points;
  for (const Point& point : batch_.points) {
    const Entry& entry = entries_.at(point.key);
    if (entry.first == &point && entry.result.status == Status::Pending) points.push_back(&point);
  }
  return points;
}

void Tally::show_progress(std::string_view remark) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  const Clock::time_point now = Clock::now();
  if (!on_terminal && now - last_line_ < kLinePeriod) return;
  last_line_ = now;
  const size_t left = count(Status::Pending);
  std::string line =
      fmt::format("{} of {} points", batch_.points.size() - left, batch_.points.size());
  if (count(Status::Failed) > 0) line += fmt::format(", {} failed", count(Status::Failed));
  if (!remark.empty()) {
    line += fmt::format("; {}", remark);
  } else if (left < pending_at_start_) {
    const double each = std::chrono::duration<double>(now - start_).count() /
                        static_cast<double>(pending_at_start_ - left);
    line += fmt::format(", about {} to go", duration_text(each * static_cast<double>(left)));
  }
  if (on_terminal) return show_status(line);
  say(fmt::format("smx: {}\n", line));
}

}  // namespace smx::sweep
