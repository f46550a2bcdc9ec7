#include "sc_models/chip/chip.h"

#include <algorithm>
#include <deque>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "arch/execute.h"
#include "sc_models/chip/block_distributor.h"
#include "sc_models/chip/copy_engine.h"
#include "sc_models/chip/crossbar.h"
#include "sc_models/chip/dram_channel.h"
#include "sc_models/chip/l2_slice.h"
#include "sc_models/chip/sm_port.h"

namespace smx {
namespace {

constexpr uint64_t kProgressCycles = 1024;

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
  Parts(const Settings& settings, DeviceMemory& memory, const SmFactory& make_sm, bool sleeps)
      : clock(settings.clock_mhz),
        distributor("block_distributor", settings, clock),
        crossbar("crossbar", settings, clock),
        copy_engine("copy_engine", settings) {
    copy_engine.to_crossbar.bind(crossbar.from_clients);
    for (unsigned sm = 0; sm < settings.sm_count; ++sm) {
      SmModel& model = *sms.emplace_back(make_sm(settings, sm));
      SmPort& port = ports.emplace_back(numbered("sm_port", sm).c_str(), settings, clock, memory,
                                        sm, model, sleeps);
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

  CycleClock clock;
  Counters counters;  // Of the running grid.
  BlockDistributor distributor;
  Crossbar crossbar;
  CopyEngine copy_engine;
  std::vector<std::unique_ptr<SmModel>> sms;
  std::deque<SmPort> ports;
  std::deque<DramChannel> channels;
  std::deque<L2Slice> slices;

  std::map<uint32_t, std::vector<IssueNotes>> notes;  // By a kernel's PC.
  std::vector<uint64_t> senders;                      // For each cycle of a window, a set of SMs.
};

// One grid's run.
struct Chip::Run {
  ResidentGrid resident;
  uint64_t first_cycle = 0;
  uint64_t cycle_limit = 0;
  uint64_t last_report = 0;
  uint64_t activity = 0;
  uint64_t last_activity_cycle = 0;
  bool started = false;
  bool ended = false;
  std::exception_ptr failure{};
};

Chip::Chip(const sc_core::sc_module_name& name, const Settings& settings, RunOptions options,
           const SmFactory& make_sm, std::function<void()> run_kernel, Shortcuts shortcuts)
    : sc_module(name),
      DeviceBase(settings, std::move(options), true),
      run_kernel_(std::move(run_kernel)),
      window_(shortcuts.run_ahead ? 2 * settings.link_latency : 1),
      threads_(std::min(this->options().threads, settings.sm_count)),
      parts_(std::make_unique<Parts>(this->settings(), memory(), make_sm, shortcuts.sleep)) {
  if (threads_ > 1) threads_ = std::min(threads_, std::thread::hardware_concurrency());
  parts_->senders.resize(window_);
  SC_HAS_PROCESS(Chip);
  SC_METHOD(process);
  sensitive << wake_;
  dont_initialize();
}

Chip::~Chip() = default;

void Chip::host_transfer(uint64_t address, uint64_t bytes, bool to_device) {
  time_ += copy_cycles(bytes);
  parts_->copy_engine.record(address, bytes, to_device);
}

Counters Chip::run(const Grid& grid) {
  std::vector<IssueNotes>& notes = parts_->notes[grid.entry_pc()];
  if (notes.empty()) notes = note_issues(*grid.launch.kernel);
  Run run{.resident = {grid, notes, grid.packed_thread_ids(), memory().code_end()},
          .first_cycle = std::max(time_ + settings().launch_latency, parts_->clock.now())};
  run.cycle_limit = run.first_cycle + allowance(statistics().total.cycles);
  run_ = &run;
  wake_at(run.first_cycle);
  while (!run.ended) run_kernel_();
  run_ = nullptr;
  if (run.failure) {
    time_ = parts_->clock.now();
    for (SmPort& port : parts_->ports) port.abort();
    std::rethrow_exception(run.failure);
  }
  return parts_->counters;
}

void Chip::wake_at(uint64_t cycle) {
  parts_->clock.advance_to(cycle);
  const sc_core::sc_time& present = sc_core::sc_time_stamp();
  wake_.notify(std::max(parts_->clock.span(cycle), present) - present);
}

// No exception may cross the SystemC kernel, which would turn it into a report of its own.
void Chip::process() {
  try {
    if (!std::exchange(run_->started, true)) start_grid();
    const uint64_t next = run_window();
    if (next != kNever) return wake_at(next);
    finish_grid();
  } catch (...) {
    run_->failure = std::current_exception();
    parts_->clock.advance_to(parts_->clock.now() +
                             2 * settings().link_latency);  // Past what any SM has run.
  }
  run_->ended = true;
  sc_core::sc_pause();
}

void Chip::start_grid() {
  parts_->counters = {};
  parts_->copy_engine.fill_l2();
  for (SmPort& port : parts_->ports) port.start(run_->resident);
  parts_->distributor.start(run_->resident.grid);
}

// Returns the cycle at which the next window starts, or kNever if all is done.
uint64_t Chip::run_window() {
  const Grid& grid = run_->resident.grid;
  const BlockDistributor& distributor = parts_->distributor;
  uint64_t end = parts_->clock.now() + window_;
  if (!distributor.finished()) {
    if (const uint64_t present = parts_->clock.now();
        present >= run_->cycle_limit || is_interrupted()) {
      step_sms(present);  // Sleeping SMs count their stalls up to here.
      throw stop(grid, count_until(present), places());
    }
    end = std::min(end, run_->cycle_limit);
  }
  step_sms(end);

  // Nothing from the cycle of the earliest fault onward takes effect.
  const SmPort& first_to_fault = *std::min_element(
      parts_->ports.begin(), parts_->ports.end(), [](const SmPort& left, const SmPort& right) {
        return left.fault_cycle() < right.fault_cycle();
      });
  end = std::min(end, first_to_fault.fault_cycle());
  pass_on_requests(end);
  merge(
      parts_->ports, end, [](SmPort & port) -> auto& { return port.block_ends(); },
      [](SmPort& port, const SmPort::BlockEnd& block) { port.pass_on(block); });
  merge(
      parts_->ports, end, [](SmPort & port) -> auto& { return port.probe().stray_reads(); },
      [&](SmPort& /*port*/, const StrayRead& read) {
        warn_of_stray_read(grid, read.space, read.message);
      });
  if (first_to_fault.fault()) {
    parts_->clock.advance_to(end);
    std::rethrow_exception(first_to_fault.fault());
  }

  if (end - run_->first_cycle >= run_->last_report + kProgressCycles) {
    run_->last_report = end - run_->first_cycle;
    report_progress(grid, distributor.blocks_done());
    look_for_deadlock(end);
  }
  uint64_t next = kNever;
  for (const SmPort& port : parts_->ports) next = std::min(next, port.next_event());
  return distributor.finished() ? next : std::min(next, run_->cycle_limit);
}

void Chip::step_sms(uint64_t end) {
  std::deque<SmPort>& ports = parts_->ports;
  const auto has_work = [end](const SmPort& port) { return port.next_event() < end; };
  if (threads_ <= 1 || std::count_if(ports.begin(), ports.end(), has_work) <= 1) {
    for (SmPort& port : ports) port.run_until(end);
    return;
  }
#pragma omp parallel num_threads(threads_)
  {
    const DefaultFloatMode float_mode;
#pragma omp for schedule(static, 1) nowait
    for (size_t sm = 0; sm < ports.size(); ++sm) ports[sm].run_until(end);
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
      parts_->ports[sm].pass_on_request();
      note_next(sm);
    }
  }
}

// An SM finds by itself that its warps all sleep for ever. This finds warps that poll for ever.
void Chip::look_for_deadlock(uint64_t cycle) {
  uint64_t activity = memory().host_polls() + parts_->distributor.blocks_done();
  for (SmPort& port : parts_->ports) activity += port.probe().useful_instructions();
  if (std::exchange(run_->activity, activity) != activity) {
    run_->last_activity_cycle = cycle;
    for (SmPort& port : parts_->ports) port.probe().restart_waits();
    return;
  }
  auto polling = ProbeReader::Polling::None;
  for (SmPort& port : parts_->ports) polling = std::max(polling, port.probe().polling());
  // A warp that is not polling may still await a slow reply.
  const uint64_t patience =
      uint64_t{kRequestCredits} * (2 * settings().link_latency + settings().dram_latency);
  if (polling == ProbeReader::Polling::InVain && cycle - run_->last_activity_cycle > patience)
    throw deadlock(run_->resident.grid, places(), parts_->distributor.blocks_waiting());
}

std::vector<WarpPlace> Chip::places() const {
  std::vector<WarpPlace> places;
  for (SmPort& port : parts_->ports)
    std::ranges::copy(port.probe().places(), std::back_inserter(places));
  return places;
}

const Counters& Chip::count_until(uint64_t end) {
  Counters& counters = parts_->counters;
  counters.cycles = end - run_->first_cycle;
  counters.blocks = parts_->distributor.blocks_done();
  for (SmPort& port : parts_->ports) port.probe().add_to(counters);
  return counters;
}

// The grid ends when its last block has, and its last write is done. The next may start once every
// SM is at rest.
void Chip::finish_grid() {
  const BlockDistributor& distributor = parts_->distributor;
  uint64_t end = distributor.last_done_cycle();
  uint64_t rest = 0;
  for (const SmPort& port : parts_->ports) {
    end = std::max(end, port.last_write_acknowledged());
    rest = std::max(rest, port.rest_cycle());
  }
  count_until(end);
  if (end > run_->cycle_limit) throw stop(run_->resident.grid, parts_->counters, {});
  time_ = end;
  parts_->clock.advance_to(std::max(end, rest));
}

}  // namespace smx
