#include "cpp_tb/models.h"

#include <algorithm>
#include <map>

#include "cpp_tb/lock_step.h"
#include "cpp_tb/rtl_plugin.h"
#include "cpp_tb/trace/tracer.h"
#include "sc_models/chip/chip.h"
#include "sc_models/functional/functional_device.h"
#include "sc_models/sm/sm.h"

// SystemC's library refers to this, though nothing calls it: the user's program has its own main().
// A SystemC platform's own takes its place.
extern "C" [[gnu::visibility("default"), gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) {
  return 1;
}

namespace smx {
namespace {

std::vector<unsigned> choose_rtl_sms(const Settings& settings, const ModelOptions& options) {
  if (options.rtl_sms) {
    for (const unsigned sm : *options.rtl_sms) {
      if (sm >= settings.sm_count) {
        throw Error("--rtl-sms names SM {}, but the SMs are 0 to {}", sm, settings.sm_count - 1);
      }
    }
    return *options.rtl_sms;
  }
  const unsigned count = options.model == Model::SystemC ? 0 : settings.sm_count;
  std::vector<unsigned> sms(count);
  for (unsigned sm = 0; sm < count; ++sm) sms[sm] = sm;
  return sms;
}

}  // namespace

SmFactory make_sm_factory(const Settings& settings, const ModelOptions& options) {
  const std::vector<unsigned> rtl_sms = choose_rtl_sms(settings, options);
  // Only the SM in the waveform pays for a build that can trace.
  std::map<bool, RtlPlugin> plugins;
  const auto is_traced = [tracer = options.tracer](unsigned sm) {
    return tracer != nullptr && tracer->needs_wires(sm);
  };
  for (const unsigned sm : rtl_sms) {
    const bool traced = is_traced(sm);
    if (!plugins.contains(traced))
      plugins.emplace(traced, find_rtl_plugin(settings, traced, options.library_folder));
  }

  return [=](const Settings& chip, unsigned sm) -> std::unique_ptr<SmModel> {
    std::unique_ptr<RtlSm> rtl;
    if (std::ranges::count(rtl_sms, sm) != 0) rtl = plugins.at(is_traced(sm)).make_sm(chip, sm);
    std::unique_ptr<SmModel> systemc;
    if (!rtl || options.model == Model::Cosim) systemc = make_systemc_sm(chip, sm);
    if (options.tracer != nullptr)
      return options.tracer->attach(sm, std::move(systemc), std::move(rtl));
    if (!rtl) return systemc;
    if (!systemc) return rtl;
    return make_lock_step(std::move(systemc), std::move(rtl), sm);
  };
}

std::unique_ptr<Device> make_device(const Settings& settings, const ModelOptions& options) {
  if (options.model != Model::Functional) {
    return std::make_unique<Chip>("gpu", settings, options.run, make_sm_factory(settings, options),
                                  [] { sc_core::sc_start(); });
  }
  if (options.rtl_sms)
    throw Error("the functional model has no SMs: --rtl-sms needs --model rtl or cosim");
  return make_functional_device(settings, options.run);
}

}  // namespace smx
