#include "sc_models/chip/sm_port.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "arch/service.h"
#include "arch/vectorized.h"

namespace smx {

SmPort::SmPort(const sc_core::sc_module_name& name, const Settings& settings,
               const CycleClock& clock, const DeviceMemory& memory, Agenda& agenda,
               Nursery& nursery, SmModel& sm, bool sleeps)
    : sc_module(name),
      clock_(clock),
      memory_(memory),
      agenda_(agenda),
      nursery_(nursery),
      sm_(sm),
      sleeps_(sleeps),
      settle_cycles_(settle_cycles(settings)),
      link_latency_(settings.link_latency),
      slots_(memory),
      probe_(settings, slots_),
      link_(settings) {
  from_distributor.register_b_transport(this, &SmPort::on_block);
  line_payload_.set_data_length(kLineBytes);
  line_payload_.set_extension(&line_access_);
}

SmPort::~SmPort() { line_payload_.clear_extension(&line_access_); }

void SmPort::abort() {
  sm_.reset();
  link_.clear();
  slots_.clear();
  probe_.clear();
  rest_cycle_ = unchanged_before_ = 0;
  sent_ = passed_on_ = 0;
  service_replies_ = {};
  last_service_reply_ = 0;
  resident_warps_ = 0;
  last_write_acknowledged_ = 0;
  fault_cycle_ = kNever;
  fault_ = nullptr;
}

void SmPort::on_block(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  slots_.receive(*payload.get_extension<BlockMessage>());
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

inline uint64_t SmPort::next_input() const {
  return std::min(link_.next_input(), slots_.next_cycle());
}

uint64_t SmPort::next_event() const {
  const bool has_blocks = slots_.taken() != 0;
  const bool must_run = cycle_ < rest_cycle_ || (has_blocks && (!sleeps_ || !awaits_chip()));
  return std::min(must_run ? cycle_ : std::max(cycle_, next_input()), link_.next_departure());
}

inline void SmPort::step() {
  SmInputs inputs{.cycle = cycle_};
  const bool has_input = cycle_ >= next_input_;
  if (has_input) {
    link_.feed(inputs);
    if (slots_.next_cycle() <= cycle_) {
      if (Tenant* newcomer = slots_.feed(inputs)) probe_.add_tenant(*newcomer);
      if (inputs.launch != nullptr) start_warp(*inputs.launch);
    }
  }
  const SmOutputs& out = sm_.step(inputs);
  outputs_ = &out;

  // An SM without blocks may still finish a fetch or a write-back, which no counter includes.
  using Activity = ProbeReader::Activity;
  const Activity activity = slots_.taken() != 0            ? probe_.read(out, cycle_)
                            : ProbeReader::shows_work(out) ? Activity::Work
                                                           : Activity::None;
  if (!observers_.empty() && slots_.taken() != 0) [[unlikely]] {
    for (SmObserver* observer : observers_) observer->observe(cycle_, 1, out);
  }
  bool works = activity == Activity::Work || has_input || out.resident_warps != resident_warps_;
  resident_warps_ = out.resident_warps;
  if (out.request != nullptr) {
    link_.send(*out.request, cycle_);
    memory_.prefetch(out.request->address);
    senders_[sent_++ % kRequestCredits] = probe_.accessor();
    works = true;
  }
  if (has_input || out.blocks_done != 0) {
    if (out.reply_taken) link_.reply_taken(cycle_);
    if (out.blocks_done != 0 || slots_.is_switching()) observe_blocks(out);
    next_input_ = next_input();
  }
  is_waiting_ = activity == Activity::Waiting;
  rest_cycle_ = works || is_waiting_ ? cycle_ + settle_cycles_ + 1 : rest_cycle_;
  ++cycle_;
  ++steps_;
  unchanged_before_ = works || !sleeps_ ? 0 : sm_.unchanged_before(cycle_);
}

void SmPort::repeat_until(uint64_t end) {
  if (slots_.taken() != 0) {
    probe_.repeat(*outputs_, end - cycle_);
    for (SmObserver* observer : observers_) observer->observe(cycle_, end - cycle_, *outputs_);
  }
  cycle_ = end;
}

// Skips cycles before the SM is at rest, if its model vouches for them. All else goes on as if they
// had been stepped, so that the models agree.
bool SmPort::doze(uint64_t end) {
  const uint64_t wake =
      std::min({unchanged_before_, next_input_, end, is_waiting_ ? end : rest_cycle_});
  if (wake <= cycle_) return false;
  repeat_until(wake);
  if (is_waiting_) rest_cycle_ = wake + settle_cycles_;
  return true;
}

void SmPort::start_warp(const WarpLaunch& launch) {
  probe_.start_warp(launch);
  const BlockSlots::Seat& seat = slots_.seat(launch.warp);
  for (SmObserver* observer : observers_)
    observer->start_warp(cycle_, launch.warp,
                         {&seat.tenant->resident.managed, seat.block, seat.number});
}

void SmPort::observe_blocks(const SmOutputs& out) {
  const uint64_t warps = slots_.launched_warps();
  const size_t told = slots_.news().size();
  if (slots_.observe(out, cycle_) != 0) {
    probe_.notice_departures();
    for (SmObserver* observer : observers_)
      observer->end_warps(cycle_, warps & ~slots_.launched_warps());
  }
  for (BlockMessage& news : std::span(slots_.news()).subspan(told))
    news.last_departure = link_.last_departure();
}

// Skips the cycles in which the resting SM gets no input, and returns whether there were any.
bool SmPort::sleep(uint64_t end) {
  if (next_input_ <= cycle_) return false;
  if (slots_.taken() != 0) {
    // No other block can free these, and nothing is on its way.
    if (!awaits_chip()) throw probe_.deadlock_fault();
    if (!sleeps_) return false;
  }
  repeat_until(std::min(next_input_, end));
  return true;
}

// The wider instruction sets also count bits in one instruction.
SMX_VECTORIZED void SmPort::run_cycles(uint64_t end) noexcept {
  try {
    while (cycle_ < end) {
      const bool skips =
          cycle_ >= rest_cycle_ ? sleep(end) : cycle_ < unchanged_before_ && doze(end);
      if (!skips) step();
    }
  } catch (...) {
    fault_cycle_ = cycle_;
    fault_ = std::current_exception();
  }
}

void SmPort::run_until(uint64_t end) noexcept {
  next_input_ = next_input();
  run_cycles(end);
}

ResidentGrid* SmPort::next_sender() const {
  const Tenant* tenant = senders_[passed_on_ % kRequestCredits].seat.tenant;
  return tenant != nullptr ? &tenant->resident : nullptr;
}

void SmPort::pass_on_request() {
  const uint64_t departure = link_.next_departure();
  const MemoryRequest& request = link_.requests().front();
  MemoryReply* reply = request.wants_reply ? &link_.take_buffer() : nullptr;
  if (request.kind == RequestKind::Fence) {
    answer(request, reply, std::max(departure + 2 * link_latency_, last_write_acknowledged_));
  } else if (request.kind == RequestKind::Atomic && is_service_address(request.address)) {
    agenda_.at(departure + link_latency_, Agenda::Rank::ServiceCall,
               [this, request, reply, caller = senders_[passed_on_ % kRequestCredits]] {
                 call_services(request, caller, reply);
               });
  } else {
    const bool writes = request.kind != RequestKind::Read;
    line_access_.request = &request;
    line_access_.reply = reply != nullptr ? &reply->data : nullptr;
    line_payload_.set_command(writes ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
    line_payload_.set_address(request.address);
    const uint64_t answered = transport(to_crossbar[0], line_payload_, clock_, departure);
    if (writes) {
      last_write_acknowledged_ = std::max(last_write_acknowledged_, answered);
      if (ResidentGrid* grid = next_sender())
        grid->last_write_acknowledged = std::max(grid->last_write_acknowledged, answered);
    }
    answer(request, reply, answered);
  }
  link_.requests().pop();
  ++passed_on_;
}

void SmPort::answer(const MemoryRequest& request, MemoryReply* reply, uint64_t cycle) {
  if (reply == nullptr) return link_.acknowledge(cycle);
  reply->tag = request.tag;
  link_.reply(*reply, request.sectors, cycle);
}

// A warp's lanes come in two requests, and the second waits for the first. Only the lane is taken
// from the address, since the block may have moved since it worked that out.
void SmPort::call_services(const MemoryRequest& request, const Accessor& caller,
                           MemoryReply* reply) {
  const BlockSlots::Seat& seat = caller.seat;
  uint64_t& latest = service_replies_[caller.warp];
  WarpCall call{std::max(latest, agenda_.now()), latest > agenda_.now()};
  for (unsigned offset = 0; offset < kLineBytes; offset += sizeof(uint64_t)) {
    if ((request.byte_mask[offset / 64] >> offset % 64 & 1) == 0) continue;
    uint64_t word = 0;
    std::memcpy(&word, &request.data[offset], sizeof word);
    const uint64_t slot = request.address + offset;
    const unsigned thread = seat.number * kWarpSize + slot / sizeof word % kWarpSize;
    word = ThreadCall(nursery_, seat.tenant->resident.managed, seat.block, thread, call)
               .serve(caller.pc, slot, word);
    if (reply != nullptr) std::memcpy(&reply->data[offset], &word, sizeof word);
  }
  latest = call.reply_cycle;
  last_service_reply_ = std::max(last_service_reply_, latest);
  answer(request, reply, latest + link_latency_);
  // A block that awaits the reply is sure to be there still.
  if (call.waits && reply != nullptr) slots_.suspend(seat.slot, agenda_.now() + link_latency_);
}

void SmPort::pass_on(BlockMessage news) {
  transport(to_distributor[0], block_payload_, news, clock_);
}

}  // namespace smx
