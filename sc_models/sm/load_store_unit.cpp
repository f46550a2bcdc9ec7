#include "sc_models/sm/load_store_unit.h"

#include <algorithm>

#include "sc_models/sm/coalescer.h"
#include "sc_models/sm/shared_conflicts.h"

namespace smx::sm {
namespace {

unsigned l1_ways(const GridStart& split) { return (64 - split.shared_kb) / 4; }

void show(MemoryEvent event, const Issued& issued, SmOutputs& outputs) {
  outputs.memory_event = event;
  outputs.memory_warp = issued.slot;
  outputs.memory_pc = issued.pc;
}

template <typename Offsets>
void load_lanes(const Issued& issued, LaneMask lanes, const void* base, const Offsets& offsets) {
  const Decoded& decoded = *issued.decoded;
  if (decoded.d_width == 0) return;
  gather(decoded.element, base, offsets, lanes, issued.state->registers + decoded.instruction.d);
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const sc_module_name& name, const Settings& settings,
                             ConstantCache& constant_cache, Writeback& writeback,
                             PolicyLink& policies)
    : sc_module(name),
      shared_latency_(settings.shared_latency),
      l1_latency_(settings.l1_latency),
      readonly_latency_(settings.readonly_latency),
      shared_row_bytes_(settings.shared_row_bytes),
      data_caches_(settings.data_caches),
      strict_coalescing_(settings.strict_coalescing),
      l1_global_(settings.l1_global),
      l1_bypass_(settings.l1_bypass),
      constant_cache_(constant_cache),
      writeback_(writeback),
      policies_(policies),
      pass_timing_("pass_timing", settings),
      memory_queue_("memory_queue", settings.schedulers),
      request_buffer_("request_buffer", settings.mrpb ? settings.mrpb_entries : 0),
      miss_registers_("miss_registers"),
      l1_tags_("l1_tags", l1_ways(split_)),
      readonly_tags_("readonly_tags", CacheTags::kMaxWays) {}

void LoadStoreUnit::reset() {
  head_ = {};
  split_ = {};
  locks_.reset();
  locks_held_ = {};
  flushing_ = buffers_turn_ = false;
  pass_timing_.reset();
  memory_queue_.reset();
  request_buffer_.reset();
  miss_registers_.reset();
  l1_tags_.reset(l1_ways(split_));
  readonly_tags_.reset(CacheTags::kMaxWays);
  data_array_ = {};
}

void LoadStoreUnit::start_grid(const GridStart& start) {
  if (start.shared_kb != split_.shared_kb) l1_tags_.reset(l1_ways(start));
  split_ = start;
  l1_tags_.drop_clean();
  readonly_tags_.drop_clean();
}

bool LoadStoreUnit::fill(uint64_t cycle, MemoryReply& reply, SmOutputs& outputs) {
  const MissRegisters::Miss& miss = miss_registers_[reply.tag];
  show(MemoryEvent::Fill, miss.issued, outputs);
  policies_.filled(miss.issued);
  if (miss.line != nullptr) {
    std::copy(reply.data.begin(), reply.data.end(), miss.line_data);
    miss.line->pending = false;
  }
  load_lanes(miss.issued, miss.lanes, reply.data.data(), miss.offsets);
  writeback_.show_at(cycle + 1, WritePort::Memory, miss.issued, miss.lanes);
  miss_registers_.filled(reply.tag);
  if (miss_registers_.written(miss.leader, miss.lanes)) complete(cycle, miss.issued, l1_latency_);
  reply.tag = miss.next.value_or(0);
  return miss.next.has_value();
}

LoadStoreUnit::Progress LoadStoreUnit::pass(uint64_t cycle, bool may_send, SmOutputs& outputs) {
  const MemoryInstruction* head = memory_queue_.head(cycle);
  if (head == nullptr || !pass_timing_.rested(cycle)) return {};
  if (!head_.started) start(*head, outputs);
  Pass pass{cycle,         head->issued,    *head->issued.decoded, outputs,
            head_.pending, places_.offsets, head_.leader};
  finish(pass, serve(pass, *head, may_send));
  return advance(*head, pass.lanes, pass.lost_lock);
}

void LoadStoreUnit::finish(const Pass& pass, MemoryEvent event) {
  show(event, pass.issued, pass.outputs);
  pass_timing_.occupy(pass.cycle, event, pass.decoded);
}

// The head is done with `lanes`.
LoadStoreUnit::Progress LoadStoreUnit::advance(const MemoryInstruction& head, LaneMask lanes,
                                               bool lost_lock) {
  head_.pending &= ~lanes;
  Progress progress{&head.issued, head_.pending == 0};
  if (lanes != 0) {
    progress.replay_cycles =
        pass_timing_.replay_cycles(*head.issued.decoded, head_.passes++, lost_lock);
  }
  if (progress.left_queue) {
    head_ = {};
    memory_queue_.pop();
  }
  return progress;
}

void LoadStoreUnit::flush(bool may_send, SmOutputs& outputs) {
  CacheTags::Entry* dirty = l1_tags_.first_dirty();
  if (dirty == nullptr) {
    l1_tags_.drop_clean();
    flushing_ = false;
  } else if (may_send) {
    show(write_back(*dirty, outputs), {}, outputs);
  }
}

void LoadStoreUnit::start(const MemoryInstruction& head, SmOutputs& outputs) {
  head_.started = true;
  head_.pending = head.lanes;
  const Decoded& decoded = *head.issued.decoded;
  if (head.lanes == 0 || decoded.action == Action::Fence) return;

  find_places(head, access_.addresses, places_);
  access_.warp = head.issued.slot;
  access_.pc = head.issued.pc;
  access_.space = decoded.space;
  access_.writes = decoded.action != Action::Load && decoded.action != Action::LoadLock;
  access_.bytes = decoded.element.bytes;
  access_.bank = decoded.instruction.bank;
  access_.lanes = head.lanes;
  outputs.access = &access_;
}

// Those that the next pass of a global or local access serves.
LaneMask LoadStoreUnit::next_lanes(const MemoryInstruction& head) const {
  const Decoded& decoded = *head.issued.decoded;
  const LaneMask lanes = coalesce(decoded, places_.addresses, head_.pending);
  return strict_coalescing_ ? in_sequence(decoded, places_.addresses, head.lanes, lanes) : lanes;
}

MemoryEvent LoadStoreUnit::serve(Pass& pass, const MemoryInstruction& head, bool may_send) {
  const Decoded& decoded = pass.decoded;
  if (head_.pending == 0) {
    complete(pass.cycle, pass.issued, shared_latency_);
    return MemoryEvent::NoLanes;
  }
  if (decoded.space == Space::Shared) return access_shared(pass, head);
  if (decoded.space == Space::Constant) return load_constant(pass);
  if (!may_send || miss_registers_.full()) return MemoryEvent::None;
  if (decoded.action == Action::Fence) return fence(pass);

  pass.lanes = next_lanes(head);
  pass.line = line_of(pass.lanes);
  if (decoded.action == Action::Load) return load(pass);
  return decoded.action == Action::Store ? store(pass, head) : atomic(pass, head);
}

MemoryEvent LoadStoreUnit::access_shared(Pass& pass, const MemoryInstruction& head) {
  pass.lanes =
      conflict_free_lanes(places_.in_array, head_.pending, shared_row_bytes_, split_.wide_banks);
  const auto lock = [&](unsigned lane) { return locks_[places_.in_array[lane] / 4 % kLocks]; };
  const Action action = pass.decoded.action;
  if (action == Action::Store || action == Action::StoreUnlock) {
    scatter(pass.decoded.element, data_array_.data(), places_.in_array, pass.lanes, head.words());
  } else {
    load_lanes(pass.issued, pass.lanes, data_array_.data(), places_.in_array);
    loaded(pass, shared_latency_);
  }

  uint16_t& held = locks_held_[pass.issued.slot];
  if (action == Action::StoreUnlock) {
    for (const unsigned lane : SetBits(pass.lanes)) {
      if (lock(lane)) --held;
      lock(lane) = false;
    }
  } else if (action == Action::LoadLock) {
    const uint8_t predicate = pass.decoded.predicate_out;
    for (const unsigned lane : SetBits(pass.lanes)) {
      if (predicate != kTruePredicate) {
        assign_bit(pass.issued.state->predicates[predicate], lane, !lock(lane));
      }
      pass.lost_lock |= lock(lane);
      if (!lock(lane)) ++held;
      lock(lane) = true;
    }
  }
  return head_.pending == head.lanes ? MemoryEvent::Shared : MemoryEvent::SharedConflict;
}

MemoryEvent LoadStoreUnit::load_constant(Pass& pass) {
  const uint64_t address = places_.addresses[lowest_bit(head_.pending)];
  const uint64_t* word = constant_cache_.find(address);
  if (word == nullptr) return MemoryEvent::None;
  pass.lanes = coalesce(pass.decoded, places_.addresses, head_.pending);
  const uint8_t* bytes = reinterpret_cast<const uint8_t*>(word) + address % 8;
  load_lanes(pass.issued, pass.lanes, bytes, LineOffsets{});
  loaded(pass, shared_latency_);
  return MemoryEvent::Constant;
}

// Nothing waits for a load into RZ, so it may outlive its block and must not reserve a line.
bool LoadStoreUnit::uses_l1(const Decoded& decoded) const {
  if (!decoded.far_load || decoded.d_width == 0 || !data_caches_) return false;
  return decoded.space == Space::Local ||
         (l1_global_ && decoded.instruction.modifiers.get<Cache>() == Cache::CA);
}

MemoryEvent LoadStoreUnit::load(Pass& pass) {
  const Decoded& decoded = pass.decoded;
  if (uses_l1(decoded)) return load_cached(pass, false);
  if (decoded.d_width != 0 && data_caches_ &&
      decoded.instruction.modifiers.get<Cache>() == Cache::NC) {
    return load_cached(pass, true);
  }
  send_read(pass, record_miss(pass), false);
  return MemoryEvent::UncachedLoad;
}

MemoryEvent LoadStoreUnit::load_cached(Pass& pass, bool read_only) {
  CacheTags& tags = read_only ? readonly_tags_ : l1_tags_;
  uint8_t* data = read_only ? readonly_data_.data() : data_array_.data();
  CacheTags::Entry* found = tags.find(pass.line);
  const PolicyLink::Load load{pass.issued, pass.line, pass.lanes, pass.lanes == pass.remaining};
  if (found != nullptr && !read_only) policies_.found(pass.cycle, load, found->owner);
  if (found != nullptr && !found->pending) {
    const uint8_t* line = data + tags.offset_of(*found);
    load_lanes(pass.issued, pass.lanes, line, pass.offsets);
    loaded(pass, read_only ? readonly_latency_ : l1_latency_);
    return read_only ? MemoryEvent::ReadOnlyHit : MemoryEvent::L1Hit;
  }

  CacheTags::Entry& victim = tags.victim(pass.line);
  const bool goes_around = found == nullptr && !read_only && policies_.bypasses(load);
  const bool needs_line = found == nullptr && !goes_around;
  if (needs_line && (victim.dirty || (victim.pending && !read_only && !l1_bypass_))) {
    pass.lanes = 0;
    return victim.dirty ? write_back(victim, pass.outputs) : MemoryEvent::None;
  }
  const uint8_t tag = record_miss(pass);
  if (found != nullptr) {
    miss_registers_[found->last_miss].next = tag;
    found->last_miss = tag;
  } else if (goes_around || victim.pending) {  // With a pending victim there is no line to be had.
    if (!read_only) policies_.not_found(pass.cycle, load, nullptr);
    send_read(pass, tag, false);
  } else {
    if (!read_only) policies_.not_found(pass.cycle, load, victim.valid ? &victim : nullptr);
    miss_registers_[tag].line = &victim;
    miss_registers_[tag].line_data = data + tags.offset_of(victim);
    tags.reserve_victim(pass.line, tag, load.issued.slot);
    send_read(pass, tag, true);
  }
  return read_only ? MemoryEvent::ReadOnlyMiss : MemoryEvent::L1Miss;
}

MemoryEvent LoadStoreUnit::write_back(CacheTags::Entry& victim, SmOutputs& outputs) {
  MemoryRequest& request = send(victim.address, RequestKind::Write, outputs);
  request.sectors = 0xf;
  request.byte_mask.fill(~uint64_t{0});
  std::copy_n(&data_array_[l1_tags_.offset_of(victim)], kLineBytes, request.data.begin());
  victim.dirty = false;
  return MemoryEvent::WriteBack;
}

MemoryEvent LoadStoreUnit::store(Pass& pass, const MemoryInstruction& head) {
  if (pass.decoded.space == Space::Local) {
    CacheTags::Entry* found = l1_tags_.find(pass.line);
    if (found != nullptr && !found->pending) {
      uint8_t* line = &data_array_[l1_tags_.offset_of(*found)];
      scatter(pass.decoded.element, line, pass.offsets, pass.lanes, head.words());
      found->dirty = true;
      return MemoryEvent::LocalStore;
    }
  }
  send_data(pass, head, RequestKind::Write);
  return MemoryEvent::Store;
}

MemoryEvent LoadStoreUnit::atomic(Pass& pass, const MemoryInstruction& head) {
  const Decoded& decoded = pass.decoded;
  const bool compares = decoded.action == Action::CompareSwap;
  MemoryRequest& request =
      send_data(pass, head, compares ? RequestKind::CompareSwap : RequestKind::Atomic);
  request.element_bytes = decoded.element.bytes;
  if (compares) {
    const unsigned lane = lowest_bit(pass.lanes);
    const auto& data = head.data;
    request.compare =
        decoded.element.bytes == 4 ? data[1][lane] : uint64_t{data[3][lane]} << 32 | data[2][lane];
  } else {
    request.atomic = decoded.instruction.modifiers.get<Atomic>();
  }
  request.wants_reply = decoded.d_width != 0;
  if (request.wants_reply) request.tag = record_miss(pass);
  return MemoryEvent::Atomic;
}

MemoryEvent LoadStoreUnit::fence(Pass& pass) {
  pass.lanes = head_.pending;
  MemoryRequest& request = send(pass.line, RequestKind::Fence, pass.outputs);
  request.wants_reply = true;
  request.tag = record_miss(pass);
  l1_tags_.drop_clean();
  return MemoryEvent::Fence;
}

// The pass's lanes have their data, without a miss.
void LoadStoreUnit::loaded(const Pass& pass, unsigned latency) {
  writeback_.show_at(pass.cycle + 1, WritePort::Memory, pass.issued, pass.lanes);
  const bool last = pass.leader ? miss_registers_.written(*pass.leader, pass.lanes)
                                : pass.lanes == pass.remaining;
  if (last) complete(pass.cycle, pass.issued, latency);
}

// `latency` counts from issue, for an instruction that neither queued nor took a second pass.
void LoadStoreUnit::complete(uint64_t cycle, const Issued& issued, unsigned latency) {
  writeback_.release_at(cycle + latency - kDispatchDelay - 2, issued);
}

uint8_t LoadStoreUnit::record_miss(const Pass& pass) {
  const uint8_t tag = miss_registers_.allocate();
  policies_.missed(pass.issued);
  if (!pass.leader) pass.leader = tag;
  MissRegisters::Miss& miss = miss_registers_[tag];
  miss.issued = pass.issued;
  miss.lanes = pass.lanes;
  miss.remaining = pass.remaining;
  miss.leader = *pass.leader;
  miss.next.reset();
  miss.line = nullptr;
  miss.offsets = pass.offsets;
  return tag;
}

MemoryRequest& LoadStoreUnit::send(uint64_t line, RequestKind kind, SmOutputs& outputs) {
  request_.kind = kind;
  request_.wants_reply = false;
  request_.sectors = 0;
  request_.address = line;
  outputs.request = &request_;
  return request_;
}

void LoadStoreUnit::send_read(const Pass& pass, uint8_t tag, bool whole_line) {
  MemoryRequest& request = send(pass.line, RequestKind::Read, pass.outputs);
  request.wants_reply = true;
  request.tag = tag;
  request.sectors = whole_line ? 0xf : sectors_touched(pass.offsets, pass.lanes);
}

// Sends the lanes' data, and drops L1's copy of the line, which would be stale.
MemoryRequest& LoadStoreUnit::send_data(const Pass& pass, const MemoryInstruction& head,
                                        RequestKind kind) {
  if (CacheTags::Entry* found = l1_tags_.find(pass.line)) found->valid = found->dirty = false;
  MemoryRequest& request = send(pass.line, kind, pass.outputs);
  scatter(pass.decoded.element, request.data.data(), pass.offsets, pass.lanes, head.words());
  request.byte_mask = bytes_touched(pass.offsets, pass.lanes, pass.decoded.element.bytes);
  for (unsigned sector = 0; sector < kLineBytes / kSectorBytes; ++sector) {
    const auto bytes = static_cast<uint32_t>(request.byte_mask[sector / 2] >> (sector % 2 * 32));
    request.sectors |= bytes != 0 ? bit(sector) : 0;
  }
  return request;
}

}  // namespace smx::sm
