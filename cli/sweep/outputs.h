// The files that a sweep ends with.
#pragma once

#include <string>

#include "cli/sweep/batch.h"
#include "cli/sweep/comparison.h"

namespace smx::sweep {

std::string results_csv(const Comparison& comparison);   // A row for each point.
std::string speedups_csv(const Comparison& comparison);  // A row for each cell and each mean.
std::string results_json(const Comparison& comparison, const Batch& batch);
std::string summary_markdown(const Comparison& comparison);
std::string chart_svg(const Comparison& comparison);

}  // namespace smx::sweep
