// Counts one SM's probe by instruction. This runs in every cycle, so it does little else.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "runtime/profiler/pipeline_log.h"
#include "runtime/profiler/profile.h"
#include "sc_models/probe_counts.h"

namespace smx::profiler {

class SmProfiler final : public SmObserver {
 public:
  SmProfiler(const Settings& settings, unsigned sm);

  void start_warp(uint64_t cycle, unsigned slot, const WarpSeat& seat) override;
  void end_warps(uint64_t cycle, uint64_t slots) override;
  void observe(uint64_t cycle, uint64_t cycles, const SmOutputs& out) override;

  void add_log(PipelineLog& log) { logs_.push_back(&log); }
  void remove_log(const PipelineLog& log) { std::erase(logs_, &log); }

  // Adds what this SM saw of a kernel. `most_slots` tells, for each instruction, the most slots
  // that any SM has spent on it: that SM gives its moment.
  void add_to(const LoadedKernel& kernel, std::vector<InstructionProfile>& instructions,
              std::vector<uint64_t>& most_slots) const;

 private:
  struct Slots {
    std::array<uint64_t, PipelineLog::kDual + 1> of{};  // A pair counts for its first instruction.
    uint64_t threads = 0;
  };
  struct Accesses {
    MemoryEventCounts events{};
    Traffic traffic;
    WorstAccess worst;
  };
  // By instruction. The last two entries take PCs beyond the code.
  struct Tables {
    std::vector<Slots> slots;
    std::vector<Moment> moments;
    std::vector<std::unique_ptr<Accesses>> accesses;
  };
  struct Seat {
    Slots* slots = nullptr;
    uint32_t entry_pc = 0;
    uint32_t size = 0;
    Tables* tables = nullptr;
    uint64_t launch = 0;
    bool wide_banks = false;

    uint32_t index(uint32_t pc) const { return std::min(pc - entry_pc, size); }
  };

  void count(uint64_t cycle, uint64_t cycles, const SmOutputs& out);
  [[gnu::always_inline]] inline void count_access(uint64_t cycle, const AccessProbe& access);
  [[gnu::always_inline]] inline void count_pass(const SmOutputs& out);
  void note_moment(uint64_t cycle, const IssueProbe& issue);
  WorstAccess& latest_of(unsigned warp) { return latest_[warp & (latest_.size() - 1)]; }
  Accesses& accesses_of(unsigned warp, uint32_t pc);

  uint8_t sm_;
  unsigned schedulers_;
  std::array<uint8_t, 5> pass_shift_{};  // By Space: log2 of the most bytes that one pass moves.
  // The access in hand. With the request buffer, each warp may have one.
  std::vector<WorstAccess> latest_;
  std::vector<PipelineLog*> logs_;
  std::array<Seat, kMaxWarps> seats_;
  std::map<const LoadedKernel*, Tables> kernels_;
  std::array<Slots, 2> nowhere_{};  // For slots that never held a warp.
};

}  // namespace smx::profiler
