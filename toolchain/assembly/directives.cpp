#include "toolchain/assembly/directives.h"

#include <optional>

#include "arch/error.h"
#include "arch/isa.h"

namespace smx {
namespace {

constexpr uint32_t kFormatVersion = 1;
constexpr size_t kMaxDataBytes = size_t{256} << 20;

size_t align_up(size_t offset, size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

uint32_t read_count(Scanner& text, std::string_view what, uint32_t lowest,
                    uint32_t highest = UINT32_MAX) {
  const auto count = static_cast<uint32_t>(parse_value(text.number(), kU32));
  if (count < lowest || count > highest)
    throw Error("{} must be from {} to {}, not {}", what, lowest, highest, count);
  return count;
}

Dim3 read_size(Scanner& text) {
  Dim3 size{read_count(text, "a size", 1)};
  if (text.accept(',')) size.y = read_count(text, "a size", 1);
  if (text.accept(',')) size.z = read_count(text, "a size", 1);
  return size;
}

// One item of a list: VALUE, fill(VALUE[, COUNT]) or range(START, STEP[, COUNT]).
struct Run {
  uint64_t start = 0;
  uint64_t step = 0;
  std::optional<size_t> count = 1;
};

Run read_run(Scanner& text, ValueType type) {
  const bool is_range = text.accept("range");
  if (!is_range && !text.accept("fill")) return {parse_value(text.number(), type)};
  text.expect('(');
  Run run{parse_value(text.number(), type), 0, std::nullopt};
  if (is_range) {
    text.expect(',');
    const bool downward = type.kind == ValueType::Kind::Unsigned && text.accept('-');
    run.step = parse_value(text.number(), type);
    if (downward) run.step = -run.step;
  }
  if (text.accept(',')) run.count = read_count(text, "a count", 1);
  text.expect(')');
  return run;
}

// A list of at most `room` values. A run without a count takes all the room that is left.
std::vector<std::byte> read_values(Scanner& text, ValueType type, size_t room) {
  std::vector<std::byte> data;
  do {
    const Run run = read_run(text, type);
    const size_t left = room - data.size() / type.bytes;
    const size_t count = run.count.value_or(left);
    if (left == 0 || count > left) throw Error("too many values: there is room for {}", room);
    for (size_t i = 0; i < count; ++i)
      append_value(data, range_value(run.start, run.step, i, type), type);
  } while (text.accept(','));
  return data;
}

void read_bank(Scanner& text, std::vector<std::byte>& bank) {
  const ValueType type = parse_type(text.name("a type"));
  text.expect('=');
  const size_t room = (kConstantBankBytes - align_up(bank.size(), type.bytes)) / type.bytes;
  append_to_bank(bank, read_values(text, type, room), type);
}

}  // namespace

uint32_t append_to_bank(std::vector<std::byte>& bank, const std::vector<std::byte>& data,
                        ValueType type) {
  const size_t offset = align_up(bank.size(), type.bytes);
  if (offset + data.size() > kConstantBankBytes)
    throw Error("the constant bank is full at {} bytes", kConstantBankBytes);
  bank.resize(offset);
  bank.insert(bank.end(), data.begin(), data.end());
  return offset;
}

void DirectiveReader::read(std::string_view directive, Scanner& text, uint32_t line) {
  if (directive == ".buffer") {
    read_buffer(text);
  } else if (directive == ".param") {
    read_parameter(text);
  } else if (directive == ".expect") {
    read_expectation(text, line);
  } else if (directive == ".constants") {
    read_bank(text, program_.constants);
  } else if (directive == ".literals") {
    read_bank(text, program_.kernel.literals);
  } else if (!read_single(directive, text)) {
    throw Error("unknown directive {}", quote(directive));
  } else if (!given_.emplace(directive).second) {
    throw Error("{} is given twice", directive);
  }
  text.expect_end();
}

// The directives that a file may give only once.
bool DirectiveReader::read_single(std::string_view directive, Scanner& text) {
  KernelImage& kernel = program_.kernel;
  if (directive == ".version") {
    const uint32_t version = read_count(text, directive, 1);
    if (version > kFormatVersion)
      throw Error("this smx reads assembly files up to version {}, not {}", kFormatVersion,
                  version);
  } else if (directive == ".kernel") {
    kernel.name = text.name("the kernel's name");
  } else if (directive == ".grid") {
    program_.grid = read_size(text);
  } else if (directive == ".block") {
    program_.block = read_size(text);
  } else if (directive == ".registers") {
    kernel.registers = read_count(text, directive, 1, kZeroRegister);
  } else if (directive == ".shared") {
    kernel.shared_bytes = read_count(text, directive, 0);
  } else if (directive == ".local") {
    kernel.local_bytes = read_count(text, directive, 0, kMaxLocalBytes);
  } else {
    return false;
  }
  return true;
}

void DirectiveReader::read_buffer(Scanner& text) {
  Program::Buffer buffer;
  buffer.name = text.name("the buffer's name");
  if (!buffers_.emplace(buffer.name, program_.buffers.size()).second)
    throw Error("there is already a buffer {}", quote(buffer.name));
  buffer.type = parse_type(text.name("a type"));
  const size_t count = read_count(text, "a buffer's length", 1);
  count_data(count * buffer.type.bytes);
  if (text.accept('=')) buffer.data = read_values(text, buffer.type, count);
  buffer.data.resize(count * buffer.type.bytes);
  program_.buffers.push_back(std::move(buffer));
}

void DirectiveReader::read_parameter(Scanner& text) {
  Program::Argument argument;
  argument.name = text.name("the name of a buffer or a parameter");
  for (const Program::Argument& other : program_.arguments) {
    if (other.name == argument.name)
      throw Error("there is already a parameter {}", quote(other.name));
  }
  uint32_t bytes = sizeof(uint64_t);
  if (const std::string_view type_name = text.word(); type_name.empty()) {
    argument.buffer = find_buffer(argument.name);
  } else {
    const ValueType type = parse_type(type_name);
    text.expect('=');
    argument.bits = parse_value(text.number(), type);
    bytes = type.bytes;
  }
  auto& parameters = program_.kernel.parameters;
  const uint32_t offset =
      parameters.empty() ? 0 : align_up(parameters.back().offset + parameters.back().bytes, bytes);
  if (offset + bytes > kMaxParameterBytes)
    throw Error("parameters take more than {} bytes", kMaxParameterBytes);
  parameters.push_back({offset, bytes});
  program_.arguments.push_back(std::move(argument));
}

void DirectiveReader::read_expectation(Scanner& text, uint32_t line) {
  Program::Expectation expectation;
  expectation.line = line;
  expectation.buffer = find_buffer(text.name("a buffer's name"));
  const Program::Buffer& buffer = program_.buffers[expectation.buffer];
  const size_t length = buffer.data.size() / buffer.type.bytes;
  if (text.accept('[')) {
    expectation.first = read_count(text, "the index", 0, length - 1);
    text.expect(']');
  }
  text.expect('=');
  expectation.data = read_values(text, buffer.type, length - expectation.first);
  count_data(expectation.data.size());
  program_.expectations.push_back(std::move(expectation));
}

size_t DirectiveReader::find_buffer(std::string_view name) const {
  const auto found = buffers_.find(name);
  if (found == buffers_.end()) throw Error("there is no buffer {} above this line", quote(name));
  return found->second;
}

void DirectiveReader::count_data(size_t bytes) {
  data_bytes_ += bytes;
  if (data_bytes_ > kMaxDataBytes)
    throw Error("buffers and expected values take more than {} MiB", kMaxDataBytes >> 20);
}

}  // namespace smx
