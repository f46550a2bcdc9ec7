#include "sc_models/chip/sm_port.h"

#include <algorithm>
#include <cstring>

#include "arch/service.h"
#include "sc_models/vectorized.h"

namespace smx {

SmPort::SmPort(const sc_core::sc_module_name& name, const Settings& settings,
               const CycleClock& clock, const DeviceMemory& memory, unsigned number, SmModel& sm,
               bool sleeps)
    : sc_module(name),
      clock_(clock),
      sm_(sm),
      sleeps_(sleeps),
      settle_cycles_(settle_cycles(settings)),
      round_trip_(2 * settings.link_latency),
      slots_(settings, memory.local_base(number)),
      probe_(settings, memory, slots_),
      link_(settings) {
  from_distributor.register_b_transport(this, &SmPort::on_block);
  line_payload_.set_data_length(kLineBytes);
  line_payload_.set_extension(&line_access_);
  block_payload_.set_write();
}

SmPort::~SmPort() { line_payload_.clear_extension(&line_access_); }

void SmPort::start(const ResidentGrid& resident) {
  slots_.start(resident);
  probe_.start(resident);
  cycle_ = rest_cycle_ = clock_.now();
}

void SmPort::abort() {
  sm_.reset();
  link_.clear();
  block_ends_.clear();
  resident_warps_ = 0;
  last_write_acknowledged_ = 0;
  fault_cycle_ = kNever;
  fault_ = nullptr;
}

void SmPort::on_block(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  slots_.receive(payload.get_address(), clock_.cycle_after(delay));
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

uint64_t SmPort::next_input() const {
  return std::min(link_.next_input(), slots_.has_work() ? slots_.next_cycle() : kNever);
}

uint64_t SmPort::next_event() const {
  const bool has_blocks = slots_.taken() != 0;
  const bool must_run = cycle_ < rest_cycle_ || (has_blocks && (!sleeps_ || link_.idle()));
  return std::min(must_run ? cycle_ : std::max(cycle_, next_input()), link_.next_departure());
}

inline void SmPort::step() {
  SmInputs inputs{.cycle = cycle_};
  const bool has_input = cycle_ >= next_input_;
  if (has_input) {
    link_.feed(inputs);
    if (slots_.has_work() && slots_.next_cycle() <= cycle_) slots_.feed(inputs);
    if (inputs.launch != nullptr) probe_.start_warp(inputs.launch->warp);
  }
  const SmOutputs& out = sm_.step(inputs);
  outputs_ = &out;

  // An SM without blocks may still finish a fetch or a write-back, which no counter includes.
  bool works = slots_.taken() != 0 ? probe_.read(out, cycle_) : ProbeReader::shows_work(out);
  works |= has_input | (out.resident_warps != resident_warps_);
  resident_warps_ = out.resident_warps;
  if (out.request != nullptr) {
    link_.send(*out.request, cycle_);
    works = true;
  }
  if (has_input) {
    if (out.reply_taken) link_.reply_taken(cycle_);
    next_input_ = next_input();
  }
  if (out.blocks_done != 0) end_blocks(out.blocks_done);
  rest_cycle_ = works ? cycle_ + settle_cycles_ + 1 : rest_cycle_;
  ++cycle_;
}

void SmPort::end_blocks(uint16_t slots) {
  for (const unsigned slot : SetBits(slots)) {
    block_ends_.push_back({cycle_, slots_.block_in(slot)});
    slots_.release(slot);
  }
}

// Skips the cycles in which the resting SM gets no input, and returns whether there were any.
bool SmPort::sleep(uint64_t end) {
  if (next_input_ <= cycle_) return false;
  const uint64_t wake = std::min(next_input_, end);
  if (slots_.taken() != 0) {
    // No other block can free these, and nothing is on its way.
    if (link_.idle()) throw probe_.deadlock_fault();
    if (!sleeps_) return false;
    probe_.repeat(*outputs_, wake - cycle_);
  }
  cycle_ = wake;
  return true;
}

// The wider instruction sets also count bits in one instruction.
SMX_VECTORIZED void SmPort::run_cycles(uint64_t end) noexcept {
  try {
    while (cycle_ < end) {
      if (cycle_ < rest_cycle_ || !sleep(end)) step();
    }
  } catch (...) {
    fault_cycle_ = cycle_;
    fault_ = std::current_exception();
  }
}

void SmPort::run_until(uint64_t end) noexcept {
  probe_.notice_frees();
  next_input_ = next_input();
  run_cycles(end);
}

void SmPort::pass_on_request() {
  const uint64_t departure = link_.next_departure();
  const MemoryRequest& request = link_.requests().front();
  MemoryReply* reply = request.wants_reply ? &link_.take_buffer() : nullptr;
  uint64_t answered = 0;
  if (request.kind == RequestKind::Fence) {
    answered = std::max(departure + round_trip_, last_write_acknowledged_);
  } else if (request.kind == RequestKind::Atomic && is_service_address(request.address)) {
    call_services(request, reply);
    answered = departure + round_trip_;
  } else {
    const bool writes = request.kind != RequestKind::Read;
    line_access_.request = &request;
    line_access_.reply = reply != nullptr ? &reply->data : nullptr;
    line_payload_.set_command(writes ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
    line_payload_.set_address(request.address);
    answered = transport(to_crossbar[0], line_payload_, clock_, departure);
    if (writes) last_write_acknowledged_ = std::max(last_write_acknowledged_, answered);
  }
  if (reply != nullptr) {
    reply->tag = request.tag;
    link_.reply(*reply, request.sectors, answered);
  } else {
    link_.acknowledge(answered);
  }
  link_.requests().pop();
}

void SmPort::call_services(const MemoryRequest& request, MemoryReply* reply) {
  for (unsigned offset = 0; offset < kLineBytes; offset += sizeof(uint64_t)) {
    if ((request.byte_mask[offset / 64] >> offset % 64 & 1) == 0) continue;
    uint64_t word = 0;
    std::memcpy(&word, &request.data[offset], sizeof word);
    word = probe_.serve(request.address + offset, word);
    if (reply != nullptr) std::memcpy(&reply->data[offset], &word, sizeof word);
  }
}

void SmPort::pass_on(const BlockEnd& end) {
  block_payload_.set_address(end.block);
  transport(to_distributor[0], block_payload_, clock_, end.cycle);
}

}  // namespace smx
