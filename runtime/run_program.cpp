#include "runtime/run_program.h"

#include <cstring>
#include <span>
#include <utility>

namespace smx {
namespace {

uint64_t upload(Device& device, const std::string& name, std::span<const std::byte> data) {
  const auto address = device.memory().allocate(data.size(), name);
  if (!address) throw Error("the GPU has no room for '{}', of {} bytes", name, data.size());
  device.memory().write(*address, data);
  device.host_transfer(*address, data.size(), true);
  return *address;
}

std::vector<std::byte> pack_parameters(const Program& program,
                                       const std::vector<uint64_t>& addresses) {
  std::vector<std::byte> packed;
  for (size_t i = 0; i < program.arguments.size(); ++i) {
    const Program::Argument& argument = program.arguments[i];
    const Parameter& place = program.kernel.parameters[i];
    packed.resize(place.offset);
    append_value(packed, argument.buffer ? addresses[*argument.buffer] : argument.bits,
                 {ValueType::Kind::Unsigned, place.bytes});
  }
  return packed;
}

void check(const Program::Expectation& expected, const std::string& origin, ProgramResult& result) {
  const Program::Buffer& buffer = result.buffers[expected.buffer];
  const size_t count = expected.data.size() / buffer.type.bytes;
  std::string first_wrong;
  size_t wrong = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t want = value_at(expected.data, i, buffer.type);
    const uint64_t got = value_at(buffer.data, expected.first + i, buffer.type);
    if (got != want && wrong++ == 0) {
      first_wrong =
          fmt::format("{}[{}] is {} ({:#x}), not {} ({:#x})", buffer.name, expected.first + i,
                      format_value(got, buffer.type), got, format_value(want, buffer.type), want);
    }
  }
  result.values_checked += count;
  if (wrong != 0) {
    result.failures.push_back(fmt::format("{}:{}: {}; {} of {} values differ", origin,
                                          expected.line, first_wrong, wrong, count));
  }
}

}  // namespace

ProgramResult run_program(const Program& program, Device& device) {
  std::vector<uint64_t> addresses;
  addresses.reserve(program.buffers.size());
  for (const Program::Buffer& buffer : program.buffers)
    addresses.push_back(upload(device, buffer.name, buffer.data));
  const uint64_t constants =
      program.constants.empty() ? 0 : upload(device, ".constants", program.constants);

  Launch launch;
  launch.kernel = device.load(program.kernel, constants);
  launch.grid = program.grid;
  launch.block = program.block;
  launch.parameters = pack_parameters(program, addresses);
  device.launch(std::move(launch));
  device.synchronize();

  ProgramResult result;
  result.buffers = program.buffers;
  for (size_t i = 0; i < addresses.size(); ++i)
    device.memory().read(addresses[i], result.buffers[i].data);
  for (const Program::Expectation& expected : program.expectations)
    check(expected, program.kernel.origin, result);
  return result;
}

}  // namespace smx
