#include <fmt/core.h>

#include "cpp_tb/trace/exports.h"

namespace smx::trace {

std::string issue_lines(const Snapshot& now, const Seats& seats, const CodeBook& code,
                        unsigned sm) {
  std::string text;
  for (unsigned scheduler = 0; scheduler < kMaxSchedulers; ++scheduler) {
    const IssueProbe& issue = now.outputs.issue[scheduler];
    for (unsigned port = 0; port < issue.count && seats[issue.warp].shown; ++port) {
      const Seat& seat = seats[issue.warp];
      const CodeLine& line = code.at(issue.pc + port);
      fmt::format_to(std::back_inserter(text),
                     "cycle={} sm={} scheduler={} port={} launch={} block={} warp={} path={} pc={} "
                     "lanes={:08x}\t{}\t{}\t{}\n",
                     now.cycle, sm, scheduler, port, seat.launch, seat.block, issue.warp,
                     issue.path, line.index, issue.lanes[port], line.text, line.source,
                     line.kernel);
    }
  }
  return text;
}

}  // namespace smx::trace
