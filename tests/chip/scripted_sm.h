// An SM that follows a script and records its inputs, so that the chip can be tested alone.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sc_models/chip/chip.h"

namespace smx::test {

class ScriptedSm;

// One cycle of a block's script. It is run again in the next cycle if it returns false.
using Step = std::function<bool(ScriptedSm&)>;
using Script = std::vector<Step>;

template <typename T>
struct Timed {
  uint64_t cycle;
  T value;
};

// It runs one block at a time, from the cycle after its first warp arrives.
class ScriptedSm : public SmModel {
 public:
  using ScriptOf = std::function<Script(unsigned sm, uint32_t block)>;
  ScriptedSm(const ScriptOf& script_of, unsigned number) : script_of_(script_of), number_(number) {}

  const SmOutputs& step(const SmInputs& inputs) override;
  void reset() override;
  void watch_writes() override {}

  // For steps.
  uint64_t cycle = 0;
  SmOutputs out;
  unsigned credits = kRequestCredits;
  unsigned awaited_replies = 0;

  std::vector<Timed<GridStart>> grid_starts;
  std::vector<Timed<WarpLaunch>> launches;
  std::vector<Timed<MemoryRequest>> requests;
  std::vector<Timed<MemoryReply>> replies;
  std::vector<uint64_t> block_ends;
  uint64_t steps = 0;
  unsigned resets = 0;

 private:
  struct Block {
    uint8_t slot;
    uint8_t warps;
    Script script;
    size_t next = 0;
  };

  const ScriptOf& script_of_;
  unsigned number_;
  std::deque<Block> blocks_;
};

Step send(const MemoryRequest& request);
Step read(uint64_t line, uint8_t sectors = 0xf);
Step write(uint64_t line, uint8_t value, unsigned bytes = kLineBytes);  // From the line's start.
Step await_replies();
Step work(unsigned cycles);  // Scheduler 0 issues the kernel's first instruction in each.
Step show(std::function<void(SmOutputs&)> change);
Step hang();

// A chip of scripted SMs, with no launch latency.
class Bench {
 public:
  explicit Bench(std::vector<std::string> overrides = {}, RunOptions options = {});

  // Runs a grid of `code`, and returns its counters.
  Counters run(Dim3 grid, Dim3 block, ScriptedSm::ScriptOf script_of);
  Counters run(const Script& script);  // One warp.

  uint64_t allocate(uint64_t bytes) { return chip->memory().allocate(bytes).value_or(0); }
  void load(const std::string& code);

  std::unique_ptr<Chip> chip;
  std::vector<ScriptedSm*> sms;
  Launch launch;

 private:
  ScriptedSm::ScriptOf script_of_;
};

}  // namespace smx::test
