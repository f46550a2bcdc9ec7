#include "cli/sweep/runner.h"

#include <poll.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <memory>
#include <thread>

#include "cli/sweep/point_run.h"

namespace smx::sweep {
namespace {

constexpr int kTickMilliseconds = 250;
constexpr int kSignalSpreadMilliseconds = 3000;

using Slots = std::vector<std::unique_ptr<PointRun>>;

void wait_for_news(const Slots& slots, const Signals& signals) {
  std::vector<pollfd> watched{{signals.descriptor(), POLLIN, 0}};
  for (const auto& run : slots) {
    if (run) watched.push_back({run->output_descriptor(), POLLIN, 0});
  }
  poll(watched.data(), watched.size(), kTickMilliseconds);
}

// Each job takes two descriptors, and a large machine has more cores than the usual limit allows.
void allow_descriptors(size_t jobs) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur =
      std::max<rlim_t>(limit.rlim_cur, std::min<rlim_t>(2 * jobs + 64, limit.rlim_max));
  setrlimit(RLIMIT_NOFILE, &limit);
}

class WorkFolder {
 public:
  WorkFolder(std::string path, size_t slots) : path_(std::move(path)) {
    remove();  // What a sweep that was killed left there.
    for (size_t i = 0; i < slots; ++i) make_folder(of_slot(i));
  }
  ~WorkFolder() { remove(); }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  std::string of_slot(size_t slot) const { return fmt::format("{}/{}", path_, slot); }

 private:
  void remove() const {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string path_;
};

}  // namespace

unsigned usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

void run_here(Batch& batch, const Store& store, Tally& tally, Signals& signals, unsigned jobs,
              const std::string& work_folder) {
  const std::vector<const Point*> points = tally.pending();
  const size_t width = std::min<size_t>(jobs, points.size());
  allow_descriptors(width);
  const WorkFolder work(work_folder, width);
  Slots slots(width);

  const auto collect = [&](const PointRun& run) {
    // A batch system signals each process in turn. A point that it ended has not failed.
    if (run.was_terminated() && signals.stop(kSignalSpreadMilliseconds) != 0) return;
    check_unchanged(batch, run.point());
    const PointResult result = run.result();
    store.save(run.point().key, result, result.status == Status::Failed ? run.log() : "");
    tally.add(run.point(), result);
  };
  for (auto next = points.begin();; wait_for_news(slots, signals)) {
    const bool stopping = signals.stop() != 0;
    for (size_t i = 0; i < width; ++i) {
      if (slots[i] && slots[i]->advance()) {
        collect(*slots[i]);
        slots[i].reset();
      }
      if (!slots[i] && next != points.end() && signals.stop() == 0) {
        slots[i] =
            std::make_unique<PointRun>(batch, **next++, work.of_slot(i), signals.mask_before());
      }
    }
    if (stopping || std::ranges::all_of(slots, std::logical_not())) return;
    tally.show_progress();
  }
}

}  // namespace smx::sweep
