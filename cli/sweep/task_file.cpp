#include "cli/sweep/task_file.h"

#include <nlohmann/json.hpp>

#include "arch/error.h"
#include "arch/host/files.h"
#include "cli/sweep/store.h"

namespace smx::sweep {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, key, title, gpu, changes, cached_rtl, program, inputs,
                                   watched)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Batch, smx, home, model, max_cycles, timeout, points)

void write_task_file(const std::string& path, const Batch& batch,
                     const std::vector<const Point*>& points) {
  nlohmann::json file =
      Batch{batch.smx, batch.home, batch.model, batch.max_cycles, batch.timeout, {}, {}};
  file["format"] = kStoreFormat;
  for (const Point* point : points) {
    file["points"].push_back(*point);
    for (const std::string& watched : point->watched)
      file["digests"][watched] = batch.files.digest(watched);
  }
  try {
    write_file(path, file.dump() + "\n");
  } catch (const nlohmann::json::type_error&) {
    throw Error("--slurm needs all paths, names and arguments to be UTF-8");
  }
}

Batch read_task_file(const std::string& path) {
  try {
    const auto file = nlohmann::json::parse(read_file(path));
    if (file.at("format") != kStoreFormat) throw Error("{} is from another version of smx", path);
    Batch batch = file;
    for (const auto& item : file.at("digests").items())
      batch.files.expect(item.key(), item.value());
    return batch;
  } catch (const nlohmann::json::exception& error) {
    throw Error("{} is damaged: {}", path, error.what());
  }
}

}  // namespace smx::sweep
