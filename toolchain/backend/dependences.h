// Which operations of a straight run must stay in order, and how long each waits for another.
#pragma once

#include <span>
#include <vector>

#include "toolchain/ir/ir.h"

namespace smx::ptx {

// Cycles from an operation's issue to that of one which uses its result, on the default GPU.
uint32_t latency_of(const Operation& operation);

struct Dependences {
  struct Edge {
    uint32_t to;
    uint32_t delay;
  };
  std::vector<std::vector<Edge>> after;  // By position in the run.
  std::vector<uint32_t> waiting;         // How many edges lead to each.
};

// Works on values and on registers alike. It is made once, and used for each run of a graph.
class DependenceFinder {
 public:
  // For allocated registers.
  DependenceFinder() : DependenceFinder(kFirstPredicate + kPredicates, false) {}
  // For the values of a graph. A loop variable's next value is not made while its present one is
  // still to be read, so that the two can share a register.
  explicit DependenceFinder(const Graph& graph);

  Dependences find(std::span<const Operation> run);

 private:
  struct History {
    uint32_t run = 0;
    uint32_t writer = kNone;
    std::vector<uint32_t> readers;  // Since it was written.
  };
  struct Access {
    uint32_t index;
    uint32_t base_writer;
  };

  DependenceFinder(size_t values, bool orders_chains)
      : histories_(values), replaces_(values, kNone), orders_chains_(orders_chains) {}

  History& history(ValueId value);
  void order(uint32_t first, uint32_t second, uint32_t delay);
  void read(History& history, uint32_t index);
  void write(History& history, uint32_t index);
  bool conflict(const Access& first, const Access& second) const;

  std::vector<History> histories_;
  std::vector<ValueId> replaces_;
  bool orders_chains_;  // Carries are separate values as yet, but will share one flag.
  uint32_t runs_ = 0;
  std::span<const Operation> run_;
  Dependences found_;
};

}  // namespace smx::ptx
