// A run's timeline in the JSON trace format that Perfetto reads: grids and copies by stream, and
// blocks by SM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "runtime/report.h"
#include "sc_models/observer.h"

namespace smx {

class PerfettoTimeline {
 public:
  static constexpr size_t kMostSlices = 100'000;  // Of blocks, and again of grids and of copies.

  // What is shown: all that overlaps these cycles, of one launch or of all.
  struct Part {
    uint64_t first = 0;
    uint64_t last = kNever;
    std::optional<uint64_t> launch{};

    bool overlaps(uint64_t start, uint64_t end) const { return start <= last && end >= first; }
  };

  // The part may become narrower as the run goes on.
  void start_block(const PlacedBlock& block, uint64_t cycle);
  void end_block(const PlacedBlock& block, uint64_t cycle, bool suspended, const Part& part);

  struct File {
    std::string json;
    size_t slices = 0;
    uint64_t cut = kNever;  // The first cycle that lost a slice to the limit.
  };
  File write(const Report& report, const Part& part) const;

 private:
  struct Stay {
    uint64_t launch = 0;
    uint64_t block = 0;
    unsigned sm = 0;
    unsigned slot = 0;
    uint64_t start = 0;
    uint64_t end = 0;
    bool suspended = false;
  };

  std::unordered_map<unsigned, Stay> resident_;  // By SM and slot.
  std::deque<Stay> stays_;
  uint64_t cut_ = kNever;
};

}  // namespace smx
