// The pipeline and the timeline. Their many records are flat arrays of numbers.
#include <algorithm>

#include "runtime/profiler/page/page_data.h"
#include "runtime/profiler/pipeline_log.h"

namespace smx::profiler {
namespace {

using Numbers = std::vector<uint64_t>;

// Stretches that follow each other with no gap.
struct Passage {
  uint64_t start = 0;
  uint64_t end = 0;
  std::vector<Numbers> schedulers;
};

std::vector<const PipelineLog::Stretch*> thin_out(const PipelineLog& log, size_t most_runs) {
  size_t runs = log.stays().size();
  for (const PipelineLog::Stretch& stretch : log.stretches()) {
    for (const auto& of_scheduler : stretch.runs) runs += of_scheduler.size();
  }
  const size_t all = log.stretches().size();
  const size_t count = std::clamp<size_t>(all * most_runs / std::max<size_t>(runs, 1), 1, all);
  std::vector<const PipelineLog::Stretch*> kept(count);
  for (size_t i = 0; i < count; ++i) kept[i] = &log.stretches()[(2 * i + 1) * all / (2 * count)];
  return kept;
}

// Of work that is equally long, what stays is scattered over the run.
template <typename Item, typename TimesOf>
void keep_longest(std::vector<Item>& items, size_t most, const TimesOf& times_of) {
  if (items.size() <= most) return;
  std::ranges::stable_sort(items, std::greater(), [&](const Item& item) {
    const auto& times = times_of(item);
    return std::pair(times.end - times.start, times.start * 0x9e37'79b9'7f4a'7c15);
  });
  items.resize(most);
}

}  // namespace

Json pipeline_json(const PipelineLog& log, unsigned schedulers, size_t most_runs) {
  if (log.stretches().empty()) return nullptr;
  std::vector<Passage> passages;
  for (const PipelineLog::Stretch* stretch : thin_out(log, most_runs)) {
    if (passages.empty() || passages.back().end != stretch->start)
      passages.push_back({stretch->start, 0, std::vector<Numbers>(schedulers)});
    passages.back().end = stretch->end;
    for (unsigned scheduler = 0; scheduler < schedulers; ++scheduler) {
      Numbers& numbers = passages.back().schedulers[scheduler];
      for (const PipelineLog::Run& run : stretch->runs[scheduler])
        numbers.insert(numbers.end(), {run.cycles, run.what, run.warp, run.instruction});
    }
  }
  Json stretches = Json::array();
  for (const auto& [start, end, runs] : passages) {
    Numbers stays;
    for (const PipelineLog::Stay& stay : log.stays()) {
      if (stay.start >= end || stay.end <= start) continue;
      stays.insert(stays.end(),
                   {std::max(stay.start, start) - start, std::min(stay.end, end) - start, stay.slot,
                    stay.block, stay.number});
    }
    stretches.push_back(
        {{"start", start}, {"cycles", end - start}, {"runs", runs}, {"stays", stays}});
  }
  return {{"launch", log.launch()}, {"sm", log.sm()}, {"stretches", std::move(stretches)}};
}

Json timeline_json(const Report& report, const std::vector<KernelProfile>& profiles,
                   const BlockLog& blocks, size_t most_items) {
  std::vector<std::pair<const KernelStatistics*, uint64_t>> launches;
  for (size_t kernel = 0; kernel < profiles.size(); ++kernel) {
    for (const KernelStatistics* launch : profiles[kernel].launches)
      launches.emplace_back(launch, kernel);
  }
  std::vector<CopyStatistics> copies = report.statistics.copies;
  const size_t items = launches.size() + copies.size();
  keep_longest(launches, most_items, [](const auto& launch) { return launch.first->history; });
  keep_longest(copies, most_items, std::identity());

  Numbers grid_numbers;
  for (const auto& [launch, kernel] : launches) {
    const GridHistory& history = launch->history;
    grid_numbers.insert(grid_numbers.end(),
                        {history.start, history.end - history.start, history.id, kernel,
                         history.stream, history.parent, history.depth, launch->grid.count()});
  }
  Numbers copy_numbers;
  for (const CopyStatistics& copy : copies) {
    copy_numbers.insert(copy_numbers.end(),
                        {copy.start, copy.end - copy.start, static_cast<uint64_t>(copy.direction),
                         copy.stream, copy.bytes});
  }
  std::vector<std::vector<Numbers>> sms(report.settings.sm_count);
  for (unsigned sm = 0; sm < sms.size(); ++sm) {
    for (unsigned slot = 0; slot < kMaxBlocks; ++slot) {
      Numbers numbers;
      for (const BlockSpan& span : blocks.spans(sm, slot)) {
        if (span.end == kNever) continue;
        numbers.insert(numbers.end(), {span.start, span.end - span.start, span.grid, span.block,
                                       span.blocks, span.suspended ? 1U : 0U});
      }
      if (!numbers.empty()) sms[sm].push_back(std::move(numbers));
    }
  }
  return {{"grids", grid_numbers},
          {"copies", copy_numbers},
          {"sms", sms},
          {"left_out", items - launches.size() - copies.size()}};
}

}  // namespace smx::profiler
