// The page's data, as JSON. web/types.js describes it, and the scripts there only draw it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "runtime/profiler/findings.h"
#include "runtime/profiler/listing.h"
#include "runtime/report.h"
#include "sc_models/block_log.h"

namespace smx::profiler {

using Json = nlohmann::json;

struct Analysis {
  Analysis(const KernelProfile& kernel, const Settings& settings)
      : profile(kernel),
        usage(kernel, settings),
        account(account_for_slots(kernel, usage, settings)),
        findings(find_limits(kernel, usage, account, settings)) {}

  const KernelProfile& profile;
  Usage usage;
  SlotAccount account;
  std::vector<Finding> findings;
};

// What a comparison needs too.
Json figures_json(const Counters& counters, const Settings& settings);
Json kernel_summary_json(const Analysis& analysis, SourceTexts& texts, const Settings& settings);

// The rest of a kernel. A pipeline has at most `most_runs`, or else one stretch.
Json code_json(const Analysis& analysis, SourceTexts& texts, size_t most_instructions);
Json banks_json(const KernelProfile& profile, const Settings& settings);
Json occupancy_json(const KernelStatistics& launch, const Settings& settings);
Json pipeline_json(const PipelineLog& log, unsigned schedulers, size_t most_runs);

// It has the `most_items` longest grids, and as many copies.
Json timeline_json(const Report& report, const std::vector<KernelProfile>& profiles,
                   const BlockLog& blocks, size_t most_items);

}  // namespace smx::profiler
