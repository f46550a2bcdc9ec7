// The folder of a sweep. Each finished point is a file of its own there, which appears whole or not
// at all, so that any number of processes on any number of machines can add theirs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>

#include "sc_models/statistics.h"

namespace smx::sweep {

// Of the folder and of every file in it.
constexpr int kStoreFormat = 1;

enum class Status : uint8_t { Pending, Ok, Failed };
const char* status_name(Status status);

struct PointResult {
  Status status = Status::Pending;
  std::string cause;  // Of a failure.
  Counters counters;
  double occupancy = 0;
  bool repeatable = true;
  double cpu_seconds = 0;
  uint64_t timeout = 0;  // That it ran under.
};

PointResult failure(std::string_view cause);

// From the text of a --stats file. A failure if that cannot be read, or shows no cycles.
PointResult result_from_statistics(const std::string& text);

// The members of a JSON object, without its braces.
std::string json_fields(const PointResult& result);

class Store {
 public:
  explicit Store(std::string folder) : folder_(std::move(folder)) {}

  const std::string& folder() const { return folder_; }
  std::string path(std::string_view name) const { return folder_ + "/" + std::string(name); }
  std::string log_path(const std::string& key) const { return path("logs/" + key + ".log"); }

  std::unordered_set<std::string> keys() const;
  PointResult load(const std::string& key) const;  // Pending if its file is missing or damaged.
  // A failed point's output is kept too. Throws Error.
  void save(const std::string& key, const PointResult& result, std::string_view output) const;
  void forget(const std::string& key) const;

 private:
  std::string point_path(const std::string& key) const { return path("points/" + key + ".json"); }

  std::string folder_;
};

// Makes the folder, and keeps other sweeps out of it; it waits for one that is there. Throws Error
// for a folder that holds something else, or has another format.
class StoreLock {
 public:
  explicit StoreLock(const Store& store);
  ~StoreLock();
  StoreLock(const StoreLock&) = delete;
  StoreLock& operator=(const StoreLock&) = delete;

 private:
  int descriptor_;
};

void make_folder(const std::string& path);  // With its parents. Throws Error.

}  // namespace smx::sweep
