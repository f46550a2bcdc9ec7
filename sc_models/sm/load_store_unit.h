// The load/store unit, with shared memory, L1 and the read-only cache.
//
// It does one thing a cycle. If a reply has come, it writes that to the registers. Otherwise it
// makes one pass of the instruction at the head of its queue, serving the lanes that can go
// together. L1 writes global data through and drops the line, and writes local data back.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>

#include "sc_models/sm/address_unit.h"
#include "sc_models/sm/cache_tags.h"
#include "sc_models/sm/constant_cache.h"
#include "sc_models/sm/memory_queue.h"
#include "sc_models/sm/miss_registers.h"
#include "sc_models/sm/pass_timing.h"
#include "sc_models/sm/policy_link.h"
#include "sc_models/sm/request_buffer.h"

namespace smx::sm {

class LoadStoreUnit : public sc_module {
 public:
  LoadStoreUnit(const sc_module_name& name, const Settings& settings, ConstantCache& constant_cache,
                Writeback& writeback, PolicyLink& policies);

  void reset();
  void start_grid(const GridStart& start);
  bool idle() const { return memory_queue_.empty() && request_buffer_.empty() && !flushing_; }
  MemoryQueue& queue() { return memory_queue_; }

  // Serves the miss register that the reply's tag names. If another waits for the same line, the
  // tag moves on to that one and the result is true: the reply is needed again.
  bool fill(uint64_t cycle, MemoryReply& reply, SmOutputs& outputs);

  struct Progress {
    const Issued* issued = nullptr;  // Null if there was no pass.
    bool left_queue = false;
    unsigned replay_cycles = 0;
  };
  // Makes a pass, if there is one to make, and reports it in `outputs`.
  Progress pass(uint64_t cycle, bool may_send, SmOutputs& outputs);

  // With a request buffer, this takes the place of pass(). It is called in every cycle, and `free`
  // says that there was neither a fill nor a flush.
  bool has_buffer() const { return request_buffer_.exists(); }
  [[gnu::noinline]] Progress pass_with_buffer(uint64_t cycle, bool free, bool may_send,
                                              SmOutputs& outputs);

  // For the context port. While a flush lasts, flush() takes the place of pass().
  void start_flush() { flushing_ = true; }
  bool flushing() const { return flushing_; }
  void flush(bool may_send, SmOutputs& outputs);
  uint8_t* shared_line(unsigned index) { return &data_array_.at(size_t{index} * kLineBytes); }
  bool holds_lock(unsigned slot) const { return locks_held_[slot] != 0; }

 private:
  static constexpr unsigned kLocks = 1024;

  // One pass of the head instruction, or a request from the buffer.
  struct Pass {
    uint64_t cycle;
    const Issued& issued;
    const Decoded& decoded;
    SmOutputs& outputs;
    LaneMask remaining;  // Of the instruction's lanes.
    const LineOffsets& offsets;
    std::optional<uint8_t>& leader;
    LaneMask lanes = 0;  // Those that it serves.
    uint64_t line = 0;
    bool lost_lock = false;
  };

  void start(const MemoryInstruction& head, SmOutputs& outputs);
  LaneMask next_lanes(const MemoryInstruction& head) const;
  void finish(const Pass& pass, MemoryEvent event);
  Progress advance(const MemoryInstruction& head, LaneMask lanes, bool lost_lock);
  bool uses_l1(const Decoded& decoded) const;
  bool must_follow_buffer(const MemoryInstruction& head) const;
  void drain(uint64_t cycle, unsigned slot, SmOutputs& outputs);

  MemoryEvent serve(Pass& pass, const MemoryInstruction& head, bool may_send);
  MemoryEvent access_shared(Pass& pass, const MemoryInstruction& head);
  MemoryEvent load_constant(Pass& pass);
  MemoryEvent load(Pass& pass);
  MemoryEvent load_cached(Pass& pass, bool read_only);
  MemoryEvent store(Pass& pass, const MemoryInstruction& head);
  MemoryEvent atomic(Pass& pass, const MemoryInstruction& head);
  MemoryEvent fence(Pass& pass);
  MemoryEvent write_back(CacheTags::Entry& victim, SmOutputs& outputs);

  void loaded(const Pass& pass, unsigned latency);
  void complete(uint64_t cycle, const Issued& issued, unsigned latency);
  uint8_t record_miss(const Pass& pass);
  MemoryRequest& send(uint64_t line, RequestKind kind, SmOutputs& outputs);
  void send_read(const Pass& pass, uint8_t tag, bool whole_line);
  MemoryRequest& send_data(const Pass& pass, const MemoryInstruction& head, RequestKind kind);
  uint64_t line_of(LaneMask lanes) const {
    return places_.addresses[lowest_bit(lanes)] / kLineBytes * kLineBytes;
  }

  const unsigned shared_latency_;
  const unsigned l1_latency_;
  const unsigned readonly_latency_;
  const unsigned shared_row_bytes_;
  const bool data_caches_;
  const bool strict_coalescing_;
  const bool l1_global_;
  const bool l1_bypass_;
  ConstantCache& constant_cache_;
  Writeback& writeback_;
  PolicyLink& policies_;

  struct Head {
    bool started = false;
    uint8_t passes = 0;
    LaneMask pending = 0;
    std::optional<uint8_t> leader;
  } head_;
  GridStart split_;
  Places places_;  // Of the head's lanes.
  AccessProbe access_;
  MemoryRequest request_;
  std::bitset<kLocks> locks_;
  std::array<uint16_t, kMaxWarps> locks_held_{};  // By slot.
  bool flushing_ = false;
  bool buffers_turn_ = false;

  PassTiming pass_timing_;
  MemoryQueue memory_queue_;
  RequestBuffer request_buffer_;
  MissRegisters miss_registers_;
  CacheTags l1_tags_;
  CacheTags readonly_tags_;
  std::array<uint8_t, kArrayBytes> data_array_{};  // Shared memory below, L1 above.
  std::array<uint8_t, kArrayBytes> readonly_data_{};
};

}  // namespace smx::sm
