// The Kanata log format, version 4. Lane 0 has an instruction's stages, and lane 1 its waits.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <queue>
#include <tuple>
#include <unordered_map>

#include "cpp_tb/trace/exports.h"
#include "cpp_tb/trace/words.h"

namespace smx::trace {
namespace {

// In the order of Stage. Konata draws a dependence between stages with an X in their names.
constexpr std::array<std::string_view, 7> kKonataStages{"Is", "Op", "X", "Q", "Xp", "Xd", "Wb"};

uint64_t first_cycle_of(const Life* life) {
  return life->waits.empty() ? life->issue : life->waits.front().start;
}

// Konata would take a backslash and an n for a new line.
std::string konata_label(std::string text) {
  std::ranges::replace(text, '\\', '/');
  return text;
}

// A log is in order of time, so the later commands of each instruction wait here.
class KonataLog {
 public:
  explicit KonataLog(uint64_t cycle)
      : text_(fmt::format("Kanata\t0004\nC=\t{}\n", cycle)), cycle_(cycle) {}

  void at(uint64_t cycle, std::string command) {
    waiting_.emplace(cycle, commands_++, std::move(command));
  }

  void write_until(uint64_t last) {
    for (; !waiting_.empty() && std::get<0>(waiting_.top()) <= last; waiting_.pop()) {
      const auto& [cycle, order, command] = waiting_.top();
      if (cycle != cycle_) text_ += fmt::format("C\t{}\n", cycle - cycle_);
      cycle_ = cycle;
      text_.append(command) += '\n';
    }
  }

  std::string finish() {
    write_until(UINT64_MAX);
    return std::move(text_);
  }

 private:
  using Command = std::tuple<uint64_t, size_t, std::string>;

  std::string text_;
  uint64_t cycle_;
  size_t commands_ = 0;
  std::priority_queue<Command, std::vector<Command>, std::greater<>> waiting_;
};

void log_life(KonataLog& log, size_t id, const Life& life, const CodeLine& line) {
  const uint64_t start = first_cycle_of(&life);
  log.at(start, fmt::format("I\t{}\t{}\t{}", id, id, life.warp));
  log.at(start, fmt::format("L\t{}\t0\tw{} {}: {}", id, life.warp, line.index, line.text));
  log.at(start,
         fmt::format("L\t{}\t1\t{} {}\\nlaunch {}, block {}, lanes {:08x}\\nissued in "
                     "cycle {} on port {}.{}",
                     id, konata_label(line.kernel), konata_label(line.source), life.seat.launch,
                     life.seat.block, life.lanes, life.issue, life.scheduler, life.port));
  std::string wait;
  for (const auto& [condition, cycle] : life.waits) {
    wait = condition == WarpCondition::Ready
               ? "rdy"
               : words_for(kWarpConditionNames, condition).substr(0, 3);
    log.at(cycle, fmt::format("S\t{}\t1\t{}", id, wait));
  }
  if (!wait.empty()) log.at(life.issue, fmt::format("E\t{}\t1\t{}", id, wait));
  for (const auto& [stage, cycle] : life.stages()) {
    log.at(cycle, fmt::format("S\t{}\t0\t{}", id, kKonataStages[static_cast<size_t>(stage)]));
    if (stage == Stage::Passes) log.at(cycle, fmt::format("L\t{}\t2\tpasses: {}", id, life.passes));
  }
}

}  // namespace

std::string konata_log(std::vector<const Life*> lives, const CodeBook& code) {
  std::ranges::stable_sort(lives, {}, first_cycle_of);
  KonataLog log(first_cycle_of(lives.front()));
  std::unordered_map<size_t, size_t> ids;  // By Life::number.
  for (size_t id = 0; id < lives.size(); ++id) {
    const Life& life = *lives[id];
    log.write_until(first_cycle_of(&life));
    log_life(log, id, life, code.at(life.pc));
    ids[life.number] = id;
    for (const size_t producer : life.producers) {
      if (ids.contains(producer))
        log.at(life.issue, fmt::format("W\t{}\t{}\t0", id, ids[producer]));
    }
    log.at(life.end, fmt::format("R\t{}\t{}\t{}", id, id, life.ended ? 0 : 1));
  }
  return log.finish();
}

}  // namespace smx::trace
