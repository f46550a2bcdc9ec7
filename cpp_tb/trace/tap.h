// Keeps copies of what one model of an SM showed in its latest cycles.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sc_models/sm_insides.h"

namespace smx::trace {

struct Snapshot {
  struct Write {
    unsigned scheduler = 0;
    WritePort port = WritePort::Alu;
    WriteProbe probe;
  };
  struct Launch {
    uint8_t warp = 0;
    std::array<uint32_t, 3> block_id{};
  };

  uint64_t cycle = 0;
  SmInsides insides;
  SmOutputs outputs;  // Its pointers are stale. What they pointed to is below.
  std::vector<Write> writes;
  std::optional<AccessProbe> access;
  std::optional<MemoryRequest> request;
  unsigned pass = 0;  // Of the instruction in the load/store unit, from 1; or 0 for none.

  std::optional<Launch> launch;
  std::optional<uint8_t> reply_tag;  // Of a reply that was taken.
  uint32_t kernel_pc = 0;            // Where the latest warp started.
  uint8_t shared_kb = 0;
};

class Tap final : public SmModel {
 public:
  Tap(std::unique_ptr<SmModel> sm, size_t history);

  void record(bool on) { records_ = on; }
  // Null if that cycle is not among those kept.
  const Snapshot* find(uint64_t cycle) const;
  std::vector<uint64_t> cycles() const;  // Those kept, in order.

  const SmOutputs& step(const SmInputs& inputs) override;
  void reset() override { sm_->reset(); }
  void watch_writes() override {}

 private:
  void copy(const SmInputs& inputs, const SmOutputs& outputs, Snapshot& snapshot);

  std::unique_ptr<SmModel> sm_;
  bool records_ = true;
  std::vector<Snapshot> ring_;  // With one spare place, for a step that throws.
  uint64_t recorded_ = 0;
  uint32_t kernel_pc_ = 0;
  uint8_t shared_kb_ = 0;
  std::array<std::unordered_map<uint32_t, unsigned>, kMaxWarps> passes_;  // By slot and PC.
};

}  // namespace smx::trace
