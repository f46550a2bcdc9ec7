#include "runtime/perfetto.h"

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "runtime/module_layout.h"

namespace smx {
namespace {

// The format has processes with threads. These are the processes' numbers.
constexpr unsigned kStreamsProcess = 1, kChildrenProcess = 2, kFirstSmProcess = 100;
constexpr size_t kMostSliceNameBytes = 200;
constexpr std::array<std::string_view, 4> kCopyNames{"copy to device", "copy from device",
                                                     "copy within device", "fill"};

std::string json_string(const std::string& text) {
  return nlohmann::json(text.substr(0, kMostSliceNameBytes))
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

struct Slice {
  unsigned process = 0;
  std::string track;
  uint64_t order = 0;  // Of the track, in its process.
  std::string name;    // As JSON.
  uint64_t start = 0;
  uint64_t end = 0;
  std::string arguments;
};

class TraceEvents {
 public:
  explicit TraceEvents(unsigned clock_mhz) : clock_mhz_(clock_mhz) {}

  // Slices of one thread may not overlap, so a track takes as many threads as it needs.
  void add(const Slice& slice) {
    if (processes_.insert(slice.process).second) {
      const std::string name = slice.process == kStreamsProcess ? "Streams"
                               : slice.process == kChildrenProcess
                                   ? "Child grids"
                                   : fmt::format("SM {:02}", slice.process - kFirstSmProcess);
      describe("process", slice.process, slice.process, name, slice.process);
    }
    std::multimap<uint64_t, unsigned>& threads = tracks_[{slice.process, slice.track}];
    unsigned thread = next_thread_;
    if (!threads.empty() && threads.begin()->first <= slice.start) {
      thread = threads.extract(threads.begin()).mapped();
    } else {
      describe("thread", slice.process, next_thread_++, slice.track, slice.order);
    }
    threads.emplace(slice.end, thread);
    event(fmt::format(
        R"("ph":"X","pid":{},"tid":{},"name":{},"ts":{},"dur":{},"args":{{"cycle":{},"cycles":{},{}}})",
        slice.process, thread, slice.name, microseconds(nanoseconds(slice.start)),
        microseconds(nanoseconds(slice.end) - nanoseconds(slice.start)), slice.start,
        slice.end - slice.start, slice.arguments));
  }

  std::string json() const {
    return R"({"displayTimeUnit":"ns","traceEvents":[)" + events_ + "\n]}\n";
  }

 private:
  uint64_t nanoseconds(uint64_t cycle) const { return cycle * 1000 / clock_mhz_; }
  static std::string microseconds(uint64_t ns) {
    return fmt::format("{}.{:03}", ns / 1000, ns % 1000);
  }

  void event(const std::string& fields) {
    events_.append(events_.empty() ? "\n{" : ",\n{").append(fields) += '}';
  }

  void describe(const char* kind, unsigned process, unsigned thread, const std::string& name,
                uint64_t order) {
    const std::string head =
        fmt::format(R"("ph":"M","pid":{},"tid":{},"name":"{})", process, thread, kind);
    event(fmt::format(R"({}_name","args":{{"name":"{}"}})", head, name));
    event(fmt::format(R"({}_sort_index","args":{{"sort_index":{}}})", head, order));
  }

  unsigned clock_mhz_;
  std::string events_;
  std::set<unsigned> processes_;
  // The threads of each process's tracks, by the cycle from which they are free.
  std::map<std::pair<unsigned, std::string>, std::multimap<uint64_t, unsigned>> tracks_;
  unsigned next_thread_ = 1000;
};

Slice grid_slice(const KernelStatistics& kernel, const std::string& name) {
  const GridHistory& history = kernel.history;
  const bool is_child = history.parent != 0;
  return {
      is_child ? kChildrenProcess : kStreamsProcess,
      is_child ? fmt::format("depth {}", history.depth) : fmt::format("stream {}", history.stream),
      is_child ? history.depth : history.stream,
      name,
      history.start,
      history.end,
      fmt::format(R"("launch":{},"parent":{},"queued_cycle":{},"blocks":{},"block_threads":{},)"
                  R"("warp_instructions":{})",
                  history.id, history.parent, history.queued, kernel.grid.count(),
                  kernel.block.count(), kernel.counters.warp_instructions)};
}

Slice copy_slice(const CopyStatistics& copy) {
  return {kStreamsProcess,
          fmt::format("stream {}", copy.stream),
          copy.stream,
          fmt::format("\"{}\"", kCopyNames.at(static_cast<size_t>(copy.direction))),
          copy.start,
          copy.end,
          fmt::format(R"("bytes":{},"queued_cycle":{})", copy.bytes, copy.queued)};
}

}  // namespace

void PerfettoTimeline::start_block(const PlacedBlock& block, uint64_t cycle) {
  resident_[block.sm * kMaxBlocks + block.slot] = {block.grid->history.id, block.index, block.sm,
                                                   block.slot, cycle};
}

void PerfettoTimeline::end_block(const PlacedBlock& block, uint64_t cycle, bool suspended,
                                 const Part& part) {
  Stay stay = resident_.extract(block.sm * kMaxBlocks + block.slot).mapped();
  stay.end = cycle;
  stay.suspended = suspended;
  if (!part.overlaps(stay.start, cycle) || part.launch.value_or(stay.launch) != stay.launch) return;
  if (stays_.size() < kMostSlices) {
    stays_.push_back(stay);
  } else {
    cut_ = std::min(cut_, stay.start);
  }
}

PerfettoTimeline::File PerfettoTimeline::write(const Report& report, const Part& part) const {
  File file{.json = "", .cut = cut_};
  std::vector<Slice> slices;
  const auto keeps = [&](size_t& kept, uint64_t start, uint64_t end) {
    if (!part.overlaps(start, end)) return false;
    if (kept++ >= kMostSlices) file.cut = std::min(file.cut, start);
    return kept <= kMostSlices;
  };

  std::unordered_map<std::string, std::string> names;  // By symbol.
  struct Launched {
    const std::string* name;
    uint64_t end;
  };
  std::unordered_map<uint64_t, Launched> launches;
  size_t grids = 0;
  for (const KernelStatistics& kernel : report.statistics.kernels) {
    const GridHistory& history = kernel.history;
    if (part.launch.value_or(history.id) != history.id) continue;
    std::string& name = names[kernel.name];
    if (name.empty()) name = json_string(source_name(kernel.name));
    launches[history.id] = {&name, history.end};
    if (keeps(grids, history.start, history.end)) slices.push_back(grid_slice(kernel, name));
  }
  size_t copies = 0;
  for (const CopyStatistics& copy : report.statistics.copies) {
    if (!part.launch && keeps(copies, copy.start, copy.end)) slices.push_back(copy_slice(copy));
  }

  const auto add_block = [&](const Stay& stay, bool was_stopped) {
    const auto launch = launches.find(stay.launch);
    if (launch == launches.end()) return;
    const uint64_t end = was_stopped ? std::max(stay.start, launch->second.end) : stay.end;
    if (!part.overlaps(stay.start, end)) return;
    slices.push_back({kFirstSmProcess + stay.sm, fmt::format("block slot {:02}", stay.slot),
                      stay.slot, *launch->second.name, stay.start, end,
                      fmt::format(R"("launch":{},"block":{},"suspended":{})", stay.launch,
                                  stay.block, stay.suspended)});
  };
  for (const Stay& stay : stays_) add_block(stay, false);
  for (const auto& [place, stay] : resident_) add_block(stay, true);

  std::ranges::stable_sort(slices, {}, [](const Slice& slice) {
    return std::tuple(slice.process, slice.order, slice.start);
  });
  TraceEvents events(report.settings.clock_mhz);
  for (const Slice& slice : slices) events.add(slice);
  file.json = events.json();
  file.slices = slices.size();
  return file;
}

}  // namespace smx
