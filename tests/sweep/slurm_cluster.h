// A real one-node Slurm, from Debian's packages as scripts/unpack_slurm.sh leaves them. It has its
// own configuration, key, ports and folders, listens only on loopback, and runs as whoever starts
// it. While it lives, Slurm's commands in this process reach it and no other cluster.
#pragma once

#include <list>

#include "tests/sweep/sweep_test.h"

namespace smx::test {

inline const std::string kUnpackedSlurm = SMX_BINARY_DIR "/slurm";

class SlurmCluster {
 public:
  static constexpr int kMaxArraySize = 3;

  SlurmCluster();
  ~SlurmCluster();
  SlurmCluster(const SlurmCluster&) = delete;
  SlurmCluster& operator=(const SlurmCluster&) = delete;

  // The addresses that its ports are bound to, as /proc/net/tcp writes them.
  std::vector<std::string> listening_addresses() const;
  std::string logs() const;

 private:
  void configure();

  std::string folder_ = "/tmp/smx-slurm-XXXXXX";  // Short, for the sake of its sockets' paths.
  std::vector<int> ports_;
  std::list<Background> daemons_;
};

}  // namespace smx::test
