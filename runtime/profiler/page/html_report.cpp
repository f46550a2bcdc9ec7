#include "runtime/profiler/page/html_report.h"

#include <deque>
#include <utility>

#include "arch/host/files.h"
#include "runtime/console.h"
#include "runtime/profiler/glossary.h"
#include "runtime/profiler/page/page_data.h"
#include "runtime/profiler/profiler.h"

namespace smx::profiler {

extern const std::string_view kPageTemplate;  // web/page.html, with its style and scripts in it.

namespace {

constexpr int kFormat = 1;  // Of the summary, which later reports read.
constexpr std::string_view kDataMark = "<!-- data -->";
constexpr size_t kMostBlockSpans = 30000;

// How much the page holds. While it is too large, all of these are halved.
struct Budget {
  size_t kernels = 100;
  size_t instructions = 20000;
  size_t pipeline_runs = 240000;
  size_t timeline_items = 10000;

  Budget halved() const {
    return {(kernels + 1) / 2, instructions / 2, pipeline_runs / 2, timeline_items / 2};
  }
};

std::string opening_of(std::string_view name) {
  return fmt::format(R"(<script id="{}" type="application/json">)", name);
}

// With no '<' in it, no text of the user's can end the element.
std::string data_element(std::string_view name, std::string_view json) {
  std::string element = opening_of(name);
  for (const char letter : json) {
    if (letter == '<') {
      element += "\\u003c";
    } else {
      element += letter;
    }
  }
  return element + "</script>\n";
}

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json glossary_json() {
  Json groups = Json::array();
  for (const DefinitionGroup& group : glossary()) {
    Json rows = Json::array();
    for (const auto& [key, unit, meaning] : group.definitions)
      rows.push_back({{"key", key}, {"unit", unit}, {"meaning", meaning}});
    groups.push_back({{"title", group.title},
                      {"introduction", group.introduction},
                      {"definitions", std::move(rows)}});
  }
  return groups;
}

Json gpu_json(const Settings& settings) {
  const Peaks peaks(settings);
  Json out{{"name", clipped(settings.name)},
           {"sms", settings.sm_count},
           {"schedulers", settings.schedulers},
           {"warps", settings.warps},
           {"clock_mhz", settings.clock_mhz},
           {"peaks",
            {{"fp32", peaks.fp32},
             {"fp64", peaks.fp64},
             {"integer", peaks.integer},
             {"l2", peaks.l2},
             {"dram", peaks.dram}}}};
  for (const SettingRow& row : setting_rows(settings)) out["settings"][row.key] = row.value;
  return out;
}

size_t runs_in(const Json& pipeline) {
  size_t numbers = 0;
  if (pipeline.is_null()) return 0;
  for (const Json& stretch : pipeline["stretches"]) {
    for (const Json& of_scheduler : stretch["runs"]) numbers += of_scheduler.size();
    numbers += stretch["stays"].size();
  }
  return numbers / 4;
}

class HtmlReport final : public Recorder {
 public:
  HtmlReport(PageRequest request, const Settings& settings)
      : request_(std::move(request)),
        profiler_(settings, request_.window, request_.keeps_to_sm),
        blocks_(settings, kMostBlockSpans) {}

  SmObserver* sm(unsigned number) override { return profiler_.sm(number); }
  void start_block(const PlacedBlock& block, uint64_t cycle) override {
    profiler_.start_block(block, cycle);
    blocks_.start_block(block, cycle);
  }
  void end_block(const PlacedBlock& block, uint64_t cycle, bool suspended) override {
    blocks_.end_block(block, cycle, suspended);
  }
  void end_grid(const ManagedGrid& grid) override {
    profiler_.end_grid(grid);
    blocks_.end_grid(grid);
  }

  void finish(const Report& report, Ending ending) override {
    if (ending == Ending::Failed)
      return say(fmt::format("smx: the run failed, so {} was not written\n", request_.path));
    profiles_ = profiler_.profiles(report.statistics);
    Budget budget;
    for (size_t i = 0; i < std::min(profiles_.size(), budget.kernels); ++i)
      analyses_.emplace_back(profiles_[i], report.settings);
    std::string page = page_of(report, ending, budget);
    while (page.size() > kMostPageBytes && budget.instructions != 0)
      page = page_of(report, ending, budget = budget.halved());
    write_file(request_.path, page);
    say(fmt::format("smx: the report is {}\n", request_.path));
    if (request_.window.has_kernel() && !profiler_.saw_chosen_launch())
      throw Error("--report: no launch matches --kernel, so the page shows the usual pipelines");
  }

 private:
  std::string page_of(const Report& report, Ending ending, const Budget& budget) {
    const size_t mark = kPageTemplate.find(kDataMark);
    std::string page(kPageTemplate.substr(0, mark));
    page += data_element("summary", text_of(summary(report, ending, budget)));
    page += data_element("detail", text_of(detail(report, ending, budget)));
    if (!request_.baseline.empty()) page += data_element("baseline", request_.baseline);
    return page += kPageTemplate.substr(mark + kDataMark.size());
  }

  Json summary(const Report& report, Ending ending, const Budget& budget) {
    Json kernels = Json::array();
    for (size_t i = 0; i < std::min(analyses_.size(), budget.kernels); ++i)
      kernels.push_back(kernel_summary_json(analyses_[i], texts_, report.settings));
    return {{"format", kFormat},
            {"program", clipped(request_.program)},
            {"model", report.model},
            {"gpu", gpu_json(report.settings)},
            {"stopped", ending == Ending::Stopped},
            {"repeatable", report.repeatable},
            {"launches", report.statistics.kernels.size()},
            {"figures", figures_json(report.statistics.total, report.settings)},
            {"kernels_left_out", profiles_.size() - kernels.size()},
            {"kernels", kernels}};
  }

  // Before and after the window's options. A run that was stopped must stop again, and then fails.
  Json wave_command(const Report& report, Ending ending) const {
    const bool stops = ending == Ending::Stopped;
    const std::string limit =
        stops ? fmt::format(" --max-cycles {}", report.statistics.total.cycles) : "";
    return Json::array({request_.run_for_wave + limit,
                        request_.program + (stops ? "; " : " && ") + request_.view_wave});
  }

  // Each kernel may take a third of what is left, or more if few come after it.
  Json detail(const Report& report, Ending ending, Budget left) {
    const Settings& settings = report.settings;
    const size_t count = std::min(analyses_.size(), left.kernels);
    Json kernels = Json::array();
    for (size_t i = 0; i < count; ++i) {
      const KernelProfile& profile = profiles_[i];
      const size_t parts = std::min<size_t>(count - i, 3);
      const size_t instructions = std::min(left.instructions / parts, profile.instructions.size());
      left.instructions -= instructions;
      Json pipeline;
      if (profile.pipeline && left.pipeline_runs != 0) {
        pipeline =
            pipeline_json(*profile.pipeline, settings.schedulers, left.pipeline_runs / parts);
        left.pipeline_runs -= std::min(left.pipeline_runs, runs_in(pipeline));
      }
      kernels.push_back({{"code", code_json(analyses_[i], texts_, instructions)},
                         {"banks", banks_json(profile, settings)},
                         {"occupancy", occupancy_json(*profile.longest, settings)},
                         {"pipeline", std::move(pipeline)}});
    }
    Json out{{"wave", wave_command(report, ending)},
             {"glossary", glossary_json()},
             {"timeline", timeline_json(report, profiles_, blocks_, left.timeline_items)},
             {"kernels", std::move(kernels)}};
    for (const StallInfo& stall : kStalls) out["stalls"].push_back(stall.key);
    for (const auto& [key, title] : kResources)
      out["resources"].push_back({{"key", key}, {"title", title}});
    return out;
  }

  PageRequest request_;
  Profiler profiler_;
  BlockLog blocks_;
  SourceTexts texts_;
  std::vector<KernelProfile> profiles_;
  std::deque<Analysis> analyses_;
};

}  // namespace

std::unique_ptr<Recorder> make_html_report(PageRequest request, const Settings& settings) {
  return std::make_unique<HtmlReport>(std::move(request), settings);
}

std::string_view data_in(std::string_view page, std::string_view name) {
  const std::string opening = opening_of(name);
  const size_t start = page.find(opening);
  if (start == std::string_view::npos) return {};
  page.remove_prefix(start + opening.size());
  return page.substr(0, page.find('<'));
}

std::string read_baseline(const std::string& path) {
  const std::string page = read_file(path);
  const std::string_view text = data_in(page, "summary");
  const Json summary = Json::parse(text.size() < kMostPageBytes / 2 ? text : "", nullptr, false);
  if (!summary.is_object() || !summary.contains("format"))
    throw Error("--baseline: {} is not a whole page that --report wrote", path);
  if (summary["format"] != kFormat)
    throw Error("--baseline: {} is from another version of smx; make it again with this one", path);
  return std::string(text);
}

}  // namespace smx::profiler
