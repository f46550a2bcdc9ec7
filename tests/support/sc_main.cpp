// The SystemC library refers to sc_main from its own main(), which GoogleTest's replaces.
#include <cstdlib>

extern "C" [[gnu::visibility("default")]] int sc_main(int /*argc*/, char** /*argv*/) {
  std::abort();
}
