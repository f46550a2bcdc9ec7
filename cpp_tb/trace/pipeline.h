// Follows instructions through an SM, from its snapshots.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "cpp_tb/trace/tap.h"
#include "sc_models/sm/decoder.h"

namespace smx::trace {

// Whose warp is in a slot.
struct Seat {
  uint64_t launch = 0;
  uint64_t block = 0;
  bool shown = false;
};
using Seats = std::array<Seat, kMaxWarps>;

SMX_NAMED_ENUM(Stage, Issue, Operands, Execute, Queue, Passes, Data, Write);

// Each span lasts until the next one starts.
template <typename What>
struct Span {
  What what;
  uint64_t start;
};

// One issue of an instruction.
struct Life {
  Seat seat;
  uint8_t warp = 0;
  uint8_t scheduler = 0;
  uint8_t port = 0;
  uint32_t pc = 0;
  LaneMask lanes = 0;
  const sm::Decoded* decoded = nullptr;
  size_t number = 0;                // Counts those that are followed, in order of issue.
  std::vector<size_t> producers{};  // The numbers of those whose results it reads.

  std::vector<Span<WarpCondition>> waits{};  // Since its warp last issued.
  uint64_t issue = 0;
  unsigned passes = 0;
  uint64_t first_pass = 0;
  uint64_t last_pass = 0;
  uint64_t end = 0;    // The cycle after its last.
  bool ended = false;  // Otherwise a fault or the user cut it short.

  std::vector<Span<Stage>> stages() const;
};

class Pipeline {
 public:
  // Before and after a window, so many cycles tell all that there is about those inside it.
  static constexpr uint64_t kMarginCycles = 1024;

  enum class Phase : uint8_t { Before, Inside, After };
  void add(const Snapshot& now, const Seats& seats, Phase phase);
  // Whether the SM may yet show more about an instruction.
  bool follows(uint64_t cycle) const { return cycle < last_open_cycle_ + kMarginCycles; }
  void drop_open() { warps_ = {}; }

  size_t shown() const { return lives_.size() - first_shown_; }
  // Those that issued inside the window, in order.
  std::vector<const Life*> shown_lives() const;

 private:
  struct Warp {
    std::vector<Span<WarpCondition>> waits;
    std::vector<Life*> open;
    std::map<uint32_t, Life*> passing;  // For each PC, the latest to have made a pass.
    // For each register and then each flag, the latest instruction to write it.
    std::array<const Life*, 256 + kPredicates> writers{};
  };

  void follow_memory(const Snapshot& now);
  void follow_results(const Snapshot& now, unsigned slot);
  void issue(const Snapshot& now, unsigned scheduler, const Seat& seat);

  sm::Decoder decoder_;
  std::deque<Life> lives_;
  size_t first_shown_ = 0;
  std::array<Warp, kMaxWarps> warps_{};
  uint64_t last_open_cycle_ = 0;
};

}  // namespace smx::trace
