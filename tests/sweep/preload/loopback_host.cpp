// Preloaded into the test's Slurm. Its daemons listen on the address of the host's name, so this
// keeps them on loopback whatever the machine is called.
#include <cstdio>

extern "C" [[gnu::visibility("default")]] int gethostname(char* name, size_t length) {
  std::snprintf(name, length, "localhost");
  return 0;
}
