// Makes a file in GTKWave's FST format, in memory.
//
// No distribution has the format's library. The copy inside Verilator differs between versions,
// and does not notice a full disk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace smx::trace {

class FstWriter {
 public:
  using Handle = uint32_t;
  static constexpr unsigned kText = 0;  // In place of a width.

  // Times count tenths of a nanosecond. Changes are compressed whenever they fill `block_bytes`.
  explicit FstWriter(size_t block_bytes) : block_bytes_(block_bytes) {}

  // All signals are declared before the first time is set.
  void enter(std::string_view scope);
  void leave();
  Handle declare(std::string_view name, unsigned bits);
  void declare_alias(std::string_view name, Handle signal);

  void set_time(uint64_t time);  // Later than the last.
  // Text, or one of 0, 1 and z for each bit, the highest first. A signal is set once a time.
  void set(Handle signal, std::string_view value);

  // With room to spare for the open block, and for the header and tables that finish() adds.
  size_t size() const { return blocks_.size() + 2 * (hierarchy_.size() + block_bytes_); }
  std::string finish();

 private:
  struct Signal {
    unsigned bits = 0;
    bool has_value = false;
    std::string value{};
    std::string changes{};  // In this block.
    size_t last_time = 0;   // Of those, as an index into times_.
  };

  void add_variable(std::string_view name, unsigned bits, uint64_t alias);
  void end_block();

  size_t block_bytes_;
  std::vector<Signal> signals_;
  std::string hierarchy_;
  uint64_t scopes_ = 0;
  uint64_t variables_ = 0;

  std::string blocks_;
  uint64_t block_count_ = 0;
  uint64_t first_time_ = 0;
  uint64_t last_time_ = 0;
  std::vector<uint64_t> times_;  // Of this block.
  std::string frame_;            // The bits of all signals before this block.
  size_t changed_bytes_ = 0;
};

}  // namespace smx::trace
