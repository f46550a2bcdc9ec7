// Which block held each place of each SM, and when. With the grids and copies of Statistics, that
// is the timeline of a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sc_models/observer.h"

namespace smx {

// A block's stay on an SM, or those of several blocks that followed each other in one slot.
struct BlockSpan {
  uint64_t grid = 0;   // GridHistory::id, or 0 for blocks of several grids.
  uint64_t block = 0;  // The first.
  uint64_t blocks = 1;
  uint64_t start = 0;
  uint64_t end = kNever;   // It stays so if a fault drops the block.
  bool suspended = false;  // The last left to wait for its children.
};

class BlockLog final : public Observer {
 public:
  // Beyond `most_spans`, or two for each slot in use, neighbours in a slot are joined.
  BlockLog(const Settings& settings, size_t most_spans)
      : slots_(settings.sm_count * kMaxBlocks), most_spans_(most_spans) {}

  // In order of time.
  const std::vector<BlockSpan>& spans(unsigned sm, unsigned slot) const {
    return slots_[sm * kMaxBlocks + slot];
  }

  void start_block(const PlacedBlock& block, uint64_t cycle) override;
  void end_block(const PlacedBlock& block, uint64_t cycle, bool suspended) override;
  void end_grid(const ManagedGrid& grid) override;

 private:
  void coarsen();

  std::vector<std::vector<BlockSpan>> slots_;
  size_t most_spans_;
  size_t spans_ = 0;
  uint64_t grain_ = 1;  // The most blocks in a span.
};

}  // namespace smx
