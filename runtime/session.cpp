#include "runtime/session.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <exception>
#include <filesystem>
#include <string_view>
#include <vector>

#include "arch/host/files.h"
#include "cpp_tb/models.h"
#include "runtime/console.h"
#include "runtime/interrupt.h"
#include "runtime/report_options.h"
#include "runtime/trace_files.h"
#include "runtime/trace_options.h"
#include "toolchain/assembly/spelling.h"

namespace smx {
namespace {

constexpr uint64_t kMaxThreads = 256;

struct ModelName {
  std::string_view key;
  Model model;
  std::string_view description;
};

constexpr std::array kModelNames{
    ModelName{"func", Model::Functional, "functional, untimed"},
    ModelName{"sc", Model::SystemC, "SystemC"},
    ModelName{"rtl", Model::Rtl, "Verilated RTL"},
    ModelName{"cosim", Model::Cosim, "SystemC and RTL in lock-step"},
};

const ModelName& find_model(const std::string& key) {
  const auto* found = std::ranges::find(kModelNames, key, &ModelName::key);
  if (found == kModelNames.end()) throw Error("--model: '{}' is not func, sc, rtl or cosim", key);
  return *found;
}

std::vector<unsigned> parse_sm_list(std::string_view list, unsigned sm_count) {
  std::vector<bool> listed(sm_count);
  for (const std::string_view item : split(list, ",")) {
    const size_t dash = item.find('-', 1);
    const uint64_t first = parse_number("--rtl-sms", item.substr(0, dash), 0, sm_count - 1);
    const uint64_t last =
        dash == std::string_view::npos
            ? first
            : parse_number("--rtl-sms", item.substr(dash + 1), first, sm_count - 1);
    for (uint64_t sm = first; sm <= last; ++sm) listed[sm] = true;
  }
  std::vector<unsigned> sms;
  for (unsigned sm = 0; sm < sm_count; ++sm) {
    if (listed[sm]) sms.push_back(sm);
  }
  return sms;
}

// The path stays relative in a folder with a comma, which would end the setting.
std::string with_absolute_policy(const std::string& set) {
  constexpr std::string_view kKey = "scheduler.policy=";
  std::string result;
  for (const std::string_view pair : split(set, ",")) {
    std::string text(pair);
    if (pair.starts_with(kKey) && pair.ends_with(".cpp")) {
      const std::string path = std::filesystem::absolute(pair.substr(kKey.size()));
      if (path.find(',') == std::string::npos) text.replace(kKey.size(), text.size(), path);
    }
    result.append(text).push_back(',');
  }
  return result.substr(0, set.empty() ? 0 : result.size() - 1);
}

ModelOptions options_for(const RunRequest& request, const Settings& settings) {
  ModelOptions options;
  options.model = find_model(request.model).model;
  if (!request.rtl_sms.empty()) {
    if (options.model != Model::Rtl && options.model != Model::Cosim)
      throw Error("--rtl-sms needs --model rtl or cosim");
    options.rtl_sms = parse_sm_list(request.rtl_sms, settings.sm_count);
  }
  const trace::TraceRequest traces = parse_traces(request, settings);
  if (traces.wave && options.model != Model::SystemC) {
    // The rest of the chip runs at SystemC's speed.
    if (!options.rtl_sms) options.rtl_sms = {traces.window.sm};
    if (std::ranges::count(*options.rtl_sms, traces.window.sm) == 0)
      throw Error("--wave shows SM {}, which --rtl-sms leaves out; give --sm", traces.window.sm);
  }
  if (!request.stats.empty()) check_output("--stats", request.stats, ".json");
  parse_report(request, settings);
  options.run.threads =
      request.threads == "auto" ? 0 : parse_number("--threads", request.threads, 1, kMaxThreads);
  if (!request.max_cycles.empty())
    options.run.max_cycles = parse_number("--max-cycles", request.max_cycles, 1, INT64_MAX);
  options.run.warn = say_warning;
  options.run.interrupted = &stop_requested();
  options.library_folder = library_folder();
  return options;
}

class StatisticsFile final : public Recorder {
 public:
  explicit StatisticsFile(std::string path) : path_(std::move(path)) {}
  void finish(const Report& report, Ending ending) override {
    if (ending != Ending::Failed) write_file(path_, statistics_json(report));
  }

 private:
  std::string path_;
};

std::vector<std::unique_ptr<Recorder>> make_recorders(const RunRequest& request,
                                                      const Settings& settings) {
  std::vector<std::unique_ptr<Recorder>> recorders;
  if (!request.stats.empty()) recorders.push_back(std::make_unique<StatisticsFile>(request.stats));
  if (!request.report.empty())
    recorders.push_back(profiler::make_html_report(parse_report(request, settings), settings));
  return recorders;
}

}  // namespace

Settings settings_for(const RunRequest& request) {
  std::vector<std::string> overrides;
  if (!request.set.empty()) {
    for (const std::string_view pair : split(request.set, ",")) overrides.emplace_back(pair);
  }
  return load_settings(request.gpu, overrides);
}

void check_request(const RunRequest& request) { options_for(request, settings_for(request)); }

RunRequest with_absolute_paths(RunRequest request) {
  const auto anchor = [](std::string& path) {
    if (!path.empty()) path = std::filesystem::absolute(path);
  };
  for (const RunOption& option : kRunOptions) {
    if (option.writes) anchor(request.*option.member);
  }
  anchor(request.baseline);
  if (std::ranges::count(preset_names(), request.gpu) == 0) anchor(request.gpu);
  request.set = with_absolute_policy(request.set);
  return request;
}

std::string library_folder() {
  Dl_info unused;
  link_map* self = nullptr;
  dladdr1(&kModelNames, &unused, reinterpret_cast<void**>(&self), RTLD_DL_LINKMAP);
  const bool in_library = self != nullptr && *self->l_name != '\0';
  return std::filesystem::canonical(in_library ? self->l_name : "/proc/self/exe")
             .parent_path()
             .parent_path() /
         "lib";
}

Session::Session(const RunRequest& request, std::function<void()> on_progress)
    : request_(with_absolute_paths(request)) {
  const Settings settings = settings_for(request);
  ModelOptions options = options_for(request, settings);
  if (request_.rtl_sms.empty() && options.rtl_sms)
    request_.rtl_sms = std::to_string(options.rtl_sms->front());
  options.run.progress = [on_progress = std::move(on_progress)](const std::string& kernel,
                                                                uint64_t done, uint64_t blocks) {
    show_progress(kernel, done, blocks);
    if (on_progress) on_progress();
  };
  recorders_ = make_recorders(request_, settings);
  auto traces = std::make_unique<TraceFiles>(request_, settings);
  options.tracer = &traces->tracer();
  recorders_.push_back(std::move(traces));
  for (const auto& recorder : recorders_) options.run.observers.push_back(recorder.get());
  device_ = make_device(settings, options);
}

Report Session::make_report() const {
  const ModelName& model = find_model(request_.model);
  std::string description(model.description);
  if (!request_.rtl_sms.empty()) description += " on SM " + request_.rtl_sms;
  return {model.key, description, device_->settings(), device_->statistics(), repeatable_};
}

void Session::finish(Ending ending) {
  const Report report = make_report();
  if (ending == Ending::Complete) {
    if (!repeatable_)
      say("smx: the host's speed decided when some of the work ran, so figures may vary\n");
    say(summary_text(report));
  }
  std::exception_ptr failure;
  for (const auto& recorder : recorders_) {
    try {
      recorder->finish(report, ending);
    } catch (const Error& error) {
      if (failure) say_error(error.what());
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace smx
