#include "runtime/profiler/listing.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>

#include "arch/host/files.h"
#include "runtime/report.h"
#include "toolchain/assembly/disassembler.h"
#include "toolchain/assembly/spelling.h"

namespace smx::profiler {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestText = 400;
constexpr uint32_t kCudaContext = 3;  // Lines shown around those that have instructions.
constexpr uint32_t kOriginContext = 2;
constexpr uint32_t kLongestBridge = 8;  // Shorter gaps between those are shown too.

std::vector<std::string_view> lines_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return split(text, "\n");
}

std::string_view trimmed_end(std::string_view line) {
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

// nvcc's PTX is spaced by tabs, and mostly directives.
std::string tidy_ptx(std::string_view line) {
  std::string text;
  for (const char letter : line) {
    const bool is_blank = letter == ' ' || letter == '\t';
    if (!is_blank || (!text.empty() && text.back() != ' ')) text += is_blank ? ' ' : letter;
  }
  return text.starts_with(".loc ") || text.starts_with("//") ? "" : text;
}

std::vector<uint32_t> choose_instructions(const KernelProfile& profile, size_t most,
                                          const std::vector<uint32_t>& wanted) {
  std::vector<uint32_t> chosen(profile.instructions.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (chosen.size() <= most) return chosen;
  std::vector<uint64_t> weights;
  weights.reserve(chosen.size());
  for (const InstructionProfile& counts : profile.instructions)
    weights.push_back(counts.slots() + counts.counters.warp_instructions);
  for (const uint32_t index : wanted) weights[index] = UINT64_MAX;
  std::ranges::stable_sort(chosen, std::greater(), [&](uint32_t index) { return weights[index]; });
  chosen.resize(std::max(most, wanted.size()));
  std::ranges::sort(chosen);
  return chosen;
}

// Appends a heading and the lines around `used`, and returns the rows of those that are used.
std::map<uint32_t, size_t> list_file(const std::string& name, const SourceTexts::File& file,
                                     const std::set<uint32_t>& used, uint32_t context, bool is_ptx,
                                     std::vector<ListedLine>& rows) {
  std::map<uint32_t, size_t> places;
  rows.push_back({.text = {}, .file = clipped(name)});
  const auto list = [&](uint64_t number) {
    const bool is_used = used.contains(number);
    if (!is_used && number > file.lines.size()) return;
    const std::string_view line =
        trimmed_end(number <= file.lines.size() ? file.lines[number - 1] : "");
    const std::string text = is_ptx ? tidy_ptx(line) : std::string(line);
    if (!is_used && is_ptx && text.empty()) return;
    if (is_used) places[number] = rows.size();
    rows.push_back({static_cast<uint32_t>(number), clipped(text)});
  };
  uint64_t next = 1;
  for (const uint64_t number : used) {
    if (number > next + context + (next == 1 ? 0 : kLongestBridge)) next = number - context;
    for (; next <= number + context; ++next) list(next);
  }
  return places;
}

}  // namespace

std::string clipped(std::string_view text) {
  return text.size() <= kLongestText ? std::string(text)
                                     : std::string(text.substr(0, kLongestText)) + "…";
}

const SourceTexts::File& SourceTexts::cuda(const std::string& path) {
  const auto [entry, is_new] = cuda_.try_emplace(path);
  File& file = entry->second;
  if (!is_new) return file;
  try {
    std::error_code unknown;
    if (!fs::is_regular_file(path, unknown)) throw Error("{} is not there any more", path);
    file.text = read_file(path);
    file.lines = lines_of(file.text);
    if (fs::last_write_time(path, unknown) > fs::last_write_time("/proc/self/exe", unknown) &&
        !unknown)
      file.problem =
          path +
          " is newer than the program, so its lines may have moved. Build the program again.";
  } catch (const Error& error) {
    file.problem = fmt::format("Only the numbers of some CUDA lines are shown: {}.", error.what());
  }
  return file;
}

const SourceTexts::File& SourceTexts::origin(const KernelImage& image) {
  const auto [entry, is_new] = origins_.try_emplace(image.origin_text.get());
  if (is_new && image.origin_text) entry->second.lines = lines_of(*image.origin_text);
  return entry->second;
}

Listing list_kernel(const KernelProfile& profile, SourceTexts& texts, size_t most_instructions,
                    const std::vector<uint32_t>& wanted) {
  const KernelImage& image = profile.image();
  const bool is_ptx = image.origin.ends_with(".ptx");
  const std::vector<uint32_t> chosen = choose_instructions(profile, most_instructions, wanted);
  std::set<uint32_t> origin_lines;
  std::map<uint32_t, std::set<uint32_t>> cuda_lines;
  for (const uint32_t index : chosen) {
    const SourceLine& place = image.lines.at(index);
    if (place.line != 0) origin_lines.insert(place.line);
    if (place.cuda_line != 0) cuda_lines[place.cuda_file].insert(place.cuda_line);
  }

  Listing listing;
  const auto origin_rows = list_file(image.origin, texts.origin(image), origin_lines,
                                     kOriginContext, is_ptx, listing.origin);
  std::map<uint32_t, std::map<uint32_t, size_t>> cuda_rows;
  for (const auto& [file, lines] : cuda_lines) {
    const std::string& path = image.cuda_files.at(file);
    const SourceTexts::File& source = texts.cuda(path);
    cuda_rows[file] = list_file(path, source, lines, kCudaContext, false, listing.cuda);
    if (!source.problem.empty()) listing.notes.push_back(source.problem);
  }
  if (is_ptx && cuda_lines.empty())
    listing.notes.emplace_back(
        "The program holds no CUDA line numbers. Build it with `smx nvcc`, or add -lineinfo to "
        "nvcc's options.");

  // What belongs to no listed line goes to a last row, so that each listing adds up.
  Counts without_cuda;
  Counts without_origin;
  auto next = chosen.begin();
  for (uint32_t index = 0; index < profile.instructions.size(); ++index) {
    const Counts& counts = profile.instructions[index];
    const SourceLine& place = image.lines[index];
    const auto row_in = [](const std::map<uint32_t, size_t>& rows, uint32_t line) {
      const auto found = rows.find(line);
      return found == rows.end() ? std::nullopt : std::optional(found->second);
    };
    const auto cuda = row_in(cuda_rows[place.cuda_file], place.cuda_line);
    const auto origin = row_in(origin_rows, place.line);
    (cuda ? listing.cuda[*cuda].counts : without_cuda) += counts;
    (origin ? listing.origin[*origin].counts : without_origin) += counts;
    if (next != chosen.end() && *next == index) {
      listing.machine.push_back(
          {{index, disassemble(profile.code(index), index), counts}, cuda, origin});
      ++next;
    } else {
      listing.unlisted += counts;
    }
  }
  const auto add_rest = [](std::vector<ListedLine>& rows, const Counts& rest) {
    if (!rows.empty() && rest.slots() + rest.counters.warp_instructions != 0)
      rows.push_back({0, "(instructions of no line above)", rest});
  };
  add_rest(listing.cuda, without_cuda);
  add_rest(listing.origin, without_origin);
  if (chosen.size() < profile.instructions.size()) {
    listing.notes.push_back(fmt::format(
        "To keep the page small, only the {} costliest of the {} instructions are listed.",
        grouped(chosen.size()), grouped(profile.instructions.size())));
  }
  return listing;
}

}  // namespace smx::profiler
