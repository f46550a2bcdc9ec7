#include "sc_models/block_log.h"

#include <algorithm>

namespace smx {
namespace {

// A span of several grids tells less, so it must save more.
constexpr uint64_t kMixedGrain = 16;

bool join(BlockSpan& earlier, const BlockSpan& later, uint64_t grain) {
  const bool alike = earlier.grid == later.grid;
  if (later.end == kNever || earlier.blocks + later.blocks > (alike ? grain : grain / kMixedGrain))
    return false;
  if (!alike) earlier.grid = 0;
  earlier.blocks += later.blocks;
  earlier.end = later.end;
  earlier.suspended = later.suspended;
  return true;
}

}  // namespace

void BlockLog::start_block(const PlacedBlock& block, uint64_t cycle) {
  slots_[block.sm * kMaxBlocks + block.slot].push_back(
      {.grid = block.grid->history.id, .block = block.index, .start = cycle});
  if (++spans_ > std::max(most_spans_, 2 * slots_.size())) coarsen();
}

void BlockLog::end_block(const PlacedBlock& block, uint64_t cycle, bool suspended) {
  std::vector<BlockSpan>& spans = slots_[block.sm * kMaxBlocks + block.slot];
  spans.back().end = cycle;
  spans.back().suspended = suspended;
  if (spans.size() > 1 && join(spans[spans.size() - 2], spans.back(), grain_)) {
    spans.pop_back();
    --spans_;
  }
}

// A grid that the user stopped still has blocks.
void BlockLog::end_grid(const ManagedGrid& grid) {
  if (grid.resident_blocks == 0) return;
  for (std::vector<BlockSpan>& spans : slots_) {
    if (!spans.empty() && spans.back().grid == grid.history.id && spans.back().end == kNever)
      spans.back().end = std::max(spans.back().start, grid.history.end);
  }
}

void BlockLog::coarsen() {
  grain_ *= 2;
  spans_ = 0;
  for (std::vector<BlockSpan>& spans : slots_) {
    size_t kept = 0;
    for (const BlockSpan& span : spans) {
      if (kept == 0 || !join(spans[kept - 1], span, grain_)) spans[kept++] = span;
    }
    spans.resize(kept);
    spans_ += kept;
  }
}

}  // namespace smx
