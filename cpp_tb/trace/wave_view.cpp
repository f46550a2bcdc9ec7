#include "cpp_tb/trace/wave_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace smx::trace {
namespace {

constexpr uint64_t kPicosecondsInCycle = 1000;
constexpr double kPixelsInCycle = 150;
constexpr uint64_t kCyclesBeforeMark = 2;

enum class Colour : uint8_t { Red = 1, Orange, Yellow, Green, Violet = 7 };
enum class Fold : uint8_t { Open, Closed };

// Lines that start with @ hold GTKWave's flags for the rows that follow.
std::string view_row(const std::string& path, std::string_view label, Colour colour) {
  return fmt::format("@800\n[color] {}\n+{{{}}} {}\n", static_cast<int>(colour), label, path);
}

std::string view_group(std::string_view title, Fold fold, const std::string& rows) {
  const bool open = fold == Fold::Open;
  return fmt::format("@{}\n-{}\n{}@{}\n-{}\n", open ? "800200" : "c00200", title, rows,
                     open ? "1000200" : "1401200", title);
}

std::string path_of(const char* model, const UnitSignals& unit, const Signal& signal) {
  std::string path = model;
  for (const std::string& scope : unit.scopes) path.append(".").append(scope);
  return path + "." + signal.name;
}

Colour colour_of(const Signal& signal) {
  if (signal.name.starts_with("stall")) return Colour::Orange;
  return signal.name == "result" || signal.name == "write" ? Colour::Yellow : Colour::Green;
}

std::string unit_rows(const UnitSignals& unit) {
  std::string rows;
  for (const Signal& signal : unit.signals)
    rows += view_row(path_of("sm", unit, signal), signal.name, colour_of(signal));
  return rows;
}

// The earliest come first, since they are nearest to the cause.
std::string differences_group(const std::vector<UnitSignals>& units, const ViewPlan& plan) {
  std::multimap<uint64_t, std::string> pairs;
  auto cycle = plan.first_differences.begin();
  for (const UnitSignals& unit : units) {
    // A port's other signals only repeat that it has another instruction.
    const bool only_first = unit.kind == UnitSignals::Kind::DispatchPort && cycle->has_value();
    for (const Signal& signal : unit.signals) {
      const std::optional<uint64_t> first = *cycle++;
      if (!first || (only_first && &signal != &unit.signals.front())) continue;
      pairs.emplace(
          *first, fmt::format("@200\n-{}: {}\n{}{}", unit.title, signal.name,
                              view_row(path_of("systemc", unit, signal), "SystemC", Colour::Green),
                              view_row(path_of("sm", unit, signal), "RTL", Colour::Red)));
    }
  }
  std::string rows;
  for (const auto& [first, pair] : pairs) rows += pair;
  return rows.empty() ? "" : view_group("Differences", Fold::Open, rows);
}

// These rows and the closed groups below them fill a laptop's screen.
std::string overview_rows(unsigned schedulers) {
  std::string rows;
  for (unsigned i = 0; i < schedulers; ++i) {
    for (unsigned port = 0; port < 2; ++port) {
      rows += view_row(fmt::format("sm.partition{}.dispatch_port{}.instruction", i, port),
                       fmt::format("issue {}.{}", i, port), Colour::Green);
    }
    rows += view_row(fmt::format("sm.partition{}.scheduler.stall", i), fmt::format("stall {}", i),
                     Colour::Orange);
  }
  return rows + view_row("sm.data_array.instruction", "load/store", Colour::Violet) +
         view_row("sm.data_array.event", "its pass", Colour::Violet);
}

std::string window_lines(const ViewPlan& plan) {
  const uint64_t mark =
      std::clamp(plan.mark.value_or(plan.first_issue), plan.first_cycle, plan.last_cycle);
  const uint64_t left = mark - std::min(mark - plan.first_cycle, plan.mark ? kCyclesBeforeMark : 1);
  // GTKWave's zoom is minus the logarithm of the time in 200 pixels.
  const double zoom = -std::log2(200 * kPicosecondsInCycle / kPixelsInCycle);
  // The second marker is a named one, which stays when the user moves the first.
  const uint64_t marker = mark * kPicosecondsInCycle;
  return fmt::format(
      "[timestart] {}\n[size] 1340 708\n*{:.6f} {} {}\n[sst_expanded] 0\n[signals_width] 400\n",
      left * kPicosecondsInCycle, zoom, marker, plan.mark == mark ? std::to_string(marker) : "-1");
}

}  // namespace

std::string view_text(const std::vector<UnitSignals>& units, const ViewPlan& plan) {
  using enum UnitSignals::Kind;
  const auto only = [&](UnitSignals::Kind kind) -> const UnitSignals& {
    return *std::ranges::find(units, kind, &UnitSignals::kind);
  };
  const auto all = [&](const char* title, UnitSignals::Kind kind) {
    std::string rows;
    for (const UnitSignals& unit : units) {
      if (unit.kind == kind) rows += view_group(unit.title, Fold::Open, unit_rows(unit));
    }
    return view_group(title, Fold::Closed, rows);
  };
  const auto schedulers = std::ranges::count(units, Scheduler, &UnitSignals::kind);
  return fmt::format("{}\n{}@28\n+{{clock}} sm.clock\n", kViewSignature, window_lines(plan)) +
         view_row("sm.cycle", "cycle", Colour::Green) + unit_rows(only(Sm)) +
         differences_group(units, plan) + overview_rows(schedulers) + all("Schedulers", Scheduler) +
         all("Dispatch ports", DispatchPort) + all("Warps", Warps) +
         all("Scoreboards", Scoreboard) + all("Register banks", RegisterBank) +
         all("Execution units", ExecutionUnit) +
         view_group(only(DataArray).title, Fold::Closed, unit_rows(only(DataArray))) +
         view_group(only(ChipLink).title, Fold::Closed, unit_rows(only(ChipLink)));
}

}  // namespace smx::trace
