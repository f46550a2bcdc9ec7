#include "runtime/profiler/findings.h"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/profiler/evidence.h"

namespace smx::profiler {
namespace {

constexpr size_t kMostFindings = 3;
constexpr double kLeastWeight = 0.15;  // Of any but the first.
constexpr double kLeastPressure = 0.25;
constexpr double kGraveWaste = 0.25;

// Work for a unit that is far from its peak is mostly done while other warps wait anyway.
double pressure_on(Cause cause, const Usage& usage) {
  for (const auto& [rate, unit] : {std::pair{Cause::Issue, Resource::Issue},
                                   {Cause::Fp64, Resource::Fp64},
                                   {Cause::SlowInteger, Resource::SlowInteger}}) {
    if (cause == rate) return std::max(kLeastPressure, saturation(usage[unit]));
  }
  return 1;
}

// Grave waste counts double, since removing it gains all of its time. It is also set only against
// the slots that had warps, so that it shows in a kernel that is tried on a small grid.
double weight_of(Cause cause, const SlotAccount& account, const Counters& total,
                 const Usage& usage) {
  const double slots = account[cause].slots;
  if (cause == Cause::OtherGrids) return 0;
  const double of_busy = share(slots, busy_slots(total));
  if (info(cause).kind == CauseInfo::Kind::Waste && of_busy >= kGraveWaste) return 2 * of_busy;
  return share(slots, own_slots(total, account)) * pressure_on(cause, usage);
}

std::optional<uint32_t> culprit(const Charge& charge, const KernelImage& image) {
  const auto line_of = [&](uint32_t instruction) {
    const SourceLine& place = image.lines.at(instruction);
    return place.cuda_line != 0 ? std::pair(place.cuda_file + 1, place.cuda_line)
                                : std::pair(0U, place.line);
  };
  std::map<std::pair<uint32_t, uint32_t>, double> lines;
  for (const auto& [instruction, slots] : charge.instructions) lines[line_of(instruction)] += slots;
  const auto worst = std::ranges::max_element(charge.instructions, {}, [&](const auto& entry) {
    return std::pair(lines[line_of(entry.first)], entry.second);
  });
  return worst == charge.instructions.end() ? std::nullopt : std::optional(worst->first);
}

}  // namespace

std::vector<Finding> find_limits(const KernelProfile& profile, const Usage& usage,
                                 const SlotAccount& account, const Settings& settings) {
  std::vector<std::pair<double, Cause>> ranked;
  for (size_t i = 0; i < kCauses.size(); ++i) {
    const auto cause = static_cast<Cause>(i);
    ranked.emplace_back(-weight_of(cause, account, profile.counters, usage), cause);
  }
  std::ranges::sort(ranked);
  std::vector<Finding> findings;
  for (const auto& [negated_weight, cause] : ranked) {
    if (findings.size() == kMostFindings || (!findings.empty() && -negated_weight < kLeastWeight))
      break;
    Finding& finding = findings.emplace_back(Finding{cause, {}, {}});
    if (cause != Cause::SmallGrid && cause != Cause::ShortLaunch)
      finding.instruction = culprit(account[cause], profile.image());
    finding.evidence = evidence_for(finding, {profile, usage, account, settings});
  }
  return findings;
}

}  // namespace smx::profiler
