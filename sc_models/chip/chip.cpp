#include "sc_models/chip/chip.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "arch/execute.h"
#include "sc_models/chip/block_distributor.h"
#include "sc_models/chip/copy_engine.h"
#include "sc_models/chip/crossbar.h"
#include "sc_models/chip/dram_channel.h"
#include "sc_models/chip/l2_slice.h"
#include "sc_models/chip/rdma_port.h"
#include "sc_models/chip/sm_stepper.h"

namespace smx {
namespace {

constexpr uint64_t kProgressCycles = 1024;

uint64_t later_by(uint64_t cycle, uint64_t cycles) {
  return cycle == kNever ? kNever : cycle + cycles;
}

std::string numbered(std::string_view name, unsigned number) {
  return fmt::format("{}{}", name, number);
}

// Takes from each port the items before `end`, and gives them to `action` by cycle and then by SM.
template <typename ItemsOf, typename Action>
void merge(std::deque<SmPort>& ports, uint64_t end, const ItemsOf& items_of, const Action& action) {
  using Item = typename std::remove_reference_t<decltype(items_of(ports[0]))>::value_type;
  std::vector<std::pair<SmPort*, Item>> merged;
  for (SmPort& port : ports) {
    for (Item& item : items_of(port)) {
      if (item.cycle < end) merged.emplace_back(&port, std::move(item));
    }
    items_of(port).clear();
  }
  std::stable_sort(merged.begin(), merged.end(), [](const auto& left, const auto& right) {
    return left.second.cycle < right.second.cycle;
  });
  for (const auto& [port, item] : merged) action(*port, item);
}

}  // namespace

// The chip's modules, and the wiring between them.
struct Chip::Parts {
  Parts(Chip& chip, const Settings& settings, DeviceMemory& memory, const SmFactory& make_sm,
        bool sleeps)
      : clock(settings.clock_mhz),
        distributor("block_distributor", settings, clock, memory, chip.agenda(), chip.grids(),
                    [&chip](ManagedGrid& grid) {
                      chip.collect_counters(grid);
                      chip.grids().end(grid);
                      chip.count_total_occupancy();
                    }),
        crossbar("crossbar", settings, clock),
        copy_engine("copy_engine", settings),
        rdma("rdma", settings, clock, memory, chip.copy_engines(), copy_engine,
             [&chip] { chip.notice_host(); }),
        stepper(ports, chip.options().threads) {
    copy_engine.to_crossbar.bind(crossbar.from_clients);
    for (unsigned sm = 0; sm < settings.sm_count; ++sm) {
      SmModel& model = *sms.emplace_back(make_sm(settings, sm));
      SmPort& port = ports.emplace_back(numbered("sm_port", sm).c_str(), settings, clock, memory,
                                        chip.agenda(), chip.nursery(), model, sleeps);
      for (Observer* observer : chip.options().observers) {
        if (SmObserver* of_sm = observer->sm(sm)) port.add_observer(*of_sm);
      }
      distributor.to_sms.bind(port.from_distributor);
      port.to_distributor.bind(distributor.from_sms);
      port.to_crossbar.bind(crossbar.from_clients);
    }
    for (unsigned number = 0; number < settings.dram_channels; ++number) {
      DramChannel& channel = channels.emplace_back(numbered("dram_channel", number).c_str(),
                                                   settings, clock, counters);
      for (unsigned i = 0; i < settings.channel_slices; ++i) {
        L2Slice& slice = slices.emplace_back(numbered("l2_slice", slices.size()).c_str(), settings,
                                             clock, memory, counters);
        crossbar.to_slices.bind(slice.from_crossbar);
        slice.to_dram.bind(channel.from_slices);
      }
    }
  }

  CycleClock clock;   // The SMs have run the cycles before this.
  Counters counters;  // Of L2 and DRAM, until they are charged to a grid.
  BlockDistributor distributor;
  Crossbar crossbar;
  CopyEngine copy_engine;
  RdmaPort rdma;
  std::vector<std::unique_ptr<SmModel>> sms;
  std::deque<SmPort> ports;
  std::deque<DramChannel> channels;
  std::deque<L2Slice> slices;
  SmStepper stepper;

  std::vector<uint64_t> senders;  // For each cycle of a window, a set of SMs.
};

Chip::Chip(const sc_core::sc_module_name& name, const Settings& settings, RunOptions options,
           const SmFactory& make_sm, std::function<void()> run_kernel, Shortcuts shortcuts)
    : sc_module(name),
      DeviceBase(settings, std::move(options), true),
      run_kernel_(std::move(run_kernel)),
      window_(shortcuts.run_ahead ? 2 * settings.link_latency : 1),
      parts_(std::make_unique<Parts>(*this, this->settings(), memory(), make_sm, shortcuts.sleep)) {
  parts_->senders.resize(window_);
  copy_engines().on_copied = [this](const Copy& copy) {
    parts_->copy_engine.record(copy.address, copy.bytes,
                               copy.direction != CopyDirection::FromDevice);
  };
  SC_HAS_PROCESS(Chip);
  SC_METHOD(process);
  sensitive << wake_;
  dont_initialize();
}

Chip::Chip(const sc_core::sc_module_name& name, const Settings& settings, RunOptions options,
           const SmFactory& make_sm)
    : Chip(name, settings, std::move(options), make_sm, nullptr) {}

Chip::~Chip() = default;

RdmaSocket& Chip::rdma() { return parts_->rdma.socket; }

uint64_t Chip::now() const {
  const uint64_t host = DeviceBase::now();
  return is_embedded() ? std::max(host, parts_->clock.cycle_at(sc_core::sc_time_stamp())) : host;
}

void Chip::simulate(const Goal& goal) {
  if (is_embedded()) {
    wait_for(goal);
  } else if (const uint64_t due = next_due(next_sm_event()); due != kNever && due <= goal.cycle) {
    goal_ = &goal;
    wake_at(parts_->clock.now());
    while (goal_ != nullptr) run_kernel_();
  }
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Chip::wake_at(uint64_t cycle) {
  const sc_core::sc_time& present = sc_core::sc_time_stamp();
  wake_.notify(std::max(parts_->clock.span(cycle), present) - present);
}

// No exception may cross the SystemC kernel, which would turn it into a report of its own.
void Chip::process() {
  if (is_embedded()) {
    catch_up();
    if (const uint64_t due = next_due(next_sm_event()); due != kNever) wake_at(due);
    return stepped_.notify(sc_core::SC_ZERO_TIME);
  }
  try {
    if (step(*goal_)) return wake_at(parts_->clock.now());
  } catch (...) {
    failure_ = std::current_exception();
  }
  goal_ = nullptr;
  sc_core::sc_pause();
}

// A fault waits for the host's next run().
void Chip::catch_up() {
  const DefaultFloatMode float_mode;
  const Goal present{.cycle = parts_->clock.cycle_at(sc_core::sc_time_stamp()),
                     .host_waits = waiting_hosts_ != 0};
  try {
    while (step(present)) {
    }
  } catch (...) {
    failure_ = std::current_exception();
    drop_all();
  }
  agenda().advance_to(present.cycle);
}

void Chip::notice_host() {
  if (!is_embedded()) return;
  if (sc_core::sc_is_running()) catch_up();
  wake_.notify(sc_core::SC_ZERO_TIME);
}

void Chip::wait_for(const Goal& goal) {
  const unsigned waits = goal.host_waits ? 1 : 0;
  waiting_hosts_ += waits;
  catch_up();
  while (!failure_ && !goal.enough()) {
    if (goal.cycle == kNever) {
      if (next_due(next_sm_event()) == kNever) break;
      sc_core::wait(stepped_);
    } else if (const auto end = parts_->clock.span(goal.cycle); end > sc_core::sc_time_stamp()) {
      sc_core::wait(end - sc_core::sc_time_stamp(), stepped_);
    } else {
      break;
    }
    catch_up();
  }
  waiting_hosts_ -= waits;
}

uint64_t Chip::next_sm_event() const {
  uint64_t next = kNever;
  for (const SmPort& port : parts_->ports) next = std::min(next, port.next_event());
  return next;
}

// The first of the front end's cycles that cannot be passed without a step(). With no grid running,
// the SMs have no news to give, and can come to rest later.
uint64_t Chip::next_due(uint64_t sm_event) {
  if (grids().busy_since() == kNever) return agenda().next();
  return std::min({agenda().next(), later_by(sm_event, settings().link_latency), cycle_limit()});
}

uint64_t Chip::cycle_limit() {
  if (options().max_cycles == 0) return kNever;
  return later_by(grids().busy_since(), allowance(total().cycles));
}

// Runs the front end as far as it has had the SMs' news, and then the SMs as far as they have had
// its orders. Returns whether there is more to do.
bool Chip::step(const Goal& goal) {
  const uint64_t latency = settings().link_latency;
  const uint64_t present = parts_->clock.now();
  while (agenda().next() <= std::min({present + latency - 1, goal.cycle, cycle_limit()})) {
    agenda().run_next();
    if (goal.enough()) return false;
  }
  const uint64_t limit = cycle_limit();
  const bool interrupted = is_interrupted() && grids().busy_since() != kNever;
  if (interrupted || (present >= limit && agenda().next() > limit)) {
    parts_->stepper.run_until(present);  // Sleeping SMs count their stalls up to here.
    const KernelFault fault = stop(std::min(limit, std::max(present, agenda().now())));
    count_total_occupancy();
    throw KernelFault(fault);
  }

  const uint64_t sm_event = next_sm_event();
  const uint64_t due = next_due(sm_event);
  if (due == kNever || due > goal.cycle) return false;
  const uint64_t bound = std::min(later_by(std::min(agenda().next(), goal.cycle), latency), limit);
  const uint64_t first = std::max(present, std::min(sm_event, bound));
  const uint64_t end = std::min(first + window_, bound);
  if (first < end) run_window(first, end);
  parts_->clock.advance_to(end);
  agenda().advance_to(end - std::min(end, latency));
  if (end >= next_report_) {
    next_report_ = end + kProgressCycles;
    report_progress();
    look_for_deadlock(end, goal.host_waits);
  }
  return !goal.enough();
}

void Chip::run_window(uint64_t first, uint64_t end) {
  parts_->clock.advance_to(first);
  parts_->copy_engine.fill_l2();
  parts_->stepper.begin_window();
  parts_->stepper.run_until(end);

  // Nothing from the cycle of the earliest fault onward takes effect.
  const SmPort& first_to_fault = *std::min_element(
      parts_->ports.begin(), parts_->ports.end(), [](const SmPort& left, const SmPort& right) {
        return left.fault_cycle() < right.fault_cycle();
      });
  const uint64_t good_end = std::min(end, first_to_fault.fault_cycle());
  pass_on_requests(good_end);
  parts_->stepper.end_window();
  merge(
      parts_->ports, good_end, [](SmPort & port) -> auto& { return port.news(); },
      [](SmPort& port, const BlockMessage& news) { port.pass_on(news); });
  merge(
      parts_->ports, good_end, [](SmPort & port) -> auto& { return port.probe().stray_reads(); },
      [&](SmPort& /*port*/, const StrayRead& read) {
        warn_of_stray_read(*read.grid, read.space, read.message);
      });
  if (first_to_fault.fault()) {
    parts_->clock.advance_to(end);
    std::rethrow_exception(first_to_fault.fault());
  }
}

void Chip::pass_on_requests(uint64_t end) {
  std::vector<uint64_t>& senders = parts_->senders;
  const uint64_t first = parts_->clock.now();
  const auto note_next = [&](unsigned sm) {
    const uint64_t departure = parts_->ports[sm].next_departure();
    if (departure < end) senders[departure - first] |= uint64_t{1} << sm;
  };
  std::fill(senders.begin(), senders.end(), 0);
  for (unsigned sm = 0; sm < parts_->ports.size(); ++sm) note_next(sm);
  for (const uint64_t& in_cycle : senders) {
    for (const unsigned sm : SetBits(in_cycle)) {
      charge_memory_to(parts_->ports[sm].next_sender());
      parts_->ports[sm].pass_on_request();
      note_next(sm);
    }
  }
}

void Chip::charge_memory_to(ResidentGrid* grid) {
  if (grid == charged_) return;
  if (charged_ != nullptr) charged_->managed.counters += parts_->counters;
  parts_->counters = {};
  charged_ = grid;
}

// An SM finds by itself that its warps all sleep for ever. This finds warps that poll for ever.
void Chip::look_for_deadlock(uint64_t cycle, bool host_waits) {
  uint64_t activity = memory().host_polls() + parts_->distributor.messages();
  bool may_change = !host_waits || agenda().next() != kNever;
  for (SmPort& port : parts_->ports) {
    activity += port.probe().useful_instructions();
    may_change |= port.last_service_reply() > cycle;
  }
  if (std::exchange(activity_, activity) != activity || may_change) {
    last_activity_cycle_ = cycle;
    for (SmPort& port : parts_->ports) port.probe().restart_waits();
    return;
  }
  auto polling = ProbeReader::Polling::None;
  for (SmPort& port : parts_->ports) polling = std::max(polling, port.probe().polling());
  // A warp that is not polling may still await a slow reply.
  const uint64_t patience =
      uint64_t{kRequestCredits} * (2 * settings().link_latency + settings().dram_latency);
  if (polling == ProbeReader::Polling::InVain && cycle - last_activity_cycle_ > patience)
    throw deadlock_of_all();
}

std::vector<WarpPlace> Chip::places(const ManagedGrid& grid) const {
  std::vector<WarpPlace> places;
  for (SmPort& port : parts_->ports)
    std::ranges::copy(port.probe().places(grid.grid), std::back_inserter(places));
  return places;
}

void Chip::collect_counters(ManagedGrid& grid) {
  charge_memory_to(nullptr);
  for (const auto& [sm, tenant] : ResidentGrid::of(grid).tenants) {
    parts_->ports[sm].probe().settle_occupancy();
    tenant.tally.add_to(grid.counters);
  }
}

// An SM's cycle counts for each grid that shared it, but only once in the total.
void Chip::count_total_occupancy() {
  total().active_sm_cycles = total().resident_warp_cycles = 0;
  for (SmPort& port : parts_->ports) port.probe().add_occupancy_to(total());
}

void Chip::drop_blocks() {
  charge_memory_to(nullptr);
  for (SmPort& port : parts_->ports) port.abort();
  parts_->distributor.drop_all();
  agenda().advance_to(parts_->clock.now());
}

}  // namespace smx
