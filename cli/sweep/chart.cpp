// The chart: a panel for each GPU, with bars that start from the baseline on a logarithmic scale.
// Each program has a cluster of bars. If those would be too many, each column has a row instead.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/sweep/outputs.h"
#include "cli/sweep/text.h"

namespace smx::sweep {
namespace {

// They differ also to readers who are colour-blind.
constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                              "#d55e00", "#332288", "#999933", "#882255", "#777777"};
constexpr const char* kFailureColour = "#c00000";
constexpr size_t kMostClusters = 48;
constexpr size_t kMostRows = 64;
constexpr size_t kMostLetters = 80;
constexpr double kLetterWidth = 7.2;
constexpr double kMargin = 16;
constexpr double kLineHeight = 20;

std::string shortened(const std::string& text) {
  std::string plain = printable(text);
  if (letters_in(plain) <= kMostLetters) return plain;
  return fmt::format("{:.{}}...", plain, kMostLetters - 3);
}

double width_of(const std::string& text) {
  return kLetterWidth * static_cast<double>(letters_in(shortened(text)));
}

// It has room for every speed-up, and round numbers to mark.
class Scale {
 public:
  explicit Scale(const Comparison& comparison) {
    const Grid& grid = comparison.grid();
    for (size_t gpu = 0; gpu < grid.gpus.size(); ++gpu) {
      for (size_t program = 0; program < grid.programs.size(); ++program) {
        for (size_t column = 0; column < grid.columns.size(); ++column) {
          const double speedup = comparison.cell(gpu, program, column).speedup.value_or(1);
          low_ = std::min(low_, speedup);
          high_ = std::max(high_, speedup);
        }
      }
    }
    const double room = std::pow(high_ / low_, 0.04);
    low_ /= room;
    high_ *= room;
  }

  double share(double speedup) const { return std::log(speedup / low_) / std::log(high_ / low_); }

  // The roundest numbers are taken first, and others where there is room between them.
  std::vector<double> marks() const {
    std::vector<double> marks{1};
    const auto offer = [&](double value) {
      const auto is_close = [&](double mark) {
        return std::abs(share(mark) - share(value)) < 0.08;
      };
      if (value >= low_ && value <= high_ && std::ranges::none_of(marks, is_close))
        marks.push_back(value);
    };
    for (const double digit : {1.0, 2.0, 5.0, 3.0, 1.5, 7.0}) {
      for (int power = -9; power <= 9; ++power) offer(digit * std::pow(10, power));
    }
    for (const int step : {20, 10, 5, 2, 1}) {
      for (int hundredths = 40; hundredths < 200 && marks.size() < 9; hundredths += step) {
        if (std::log(high_ / low_) < 0.12 * step) offer(hundredths / 100.0);
      }
    }
    return marks;
  }

 private:
  double low_ = 0.98;
  double high_ = 1.02;
};

class Chart {
 public:
  explicit Chart(const Comparison& comparison)
      : comparison_(comparison), grid_(comparison.grid()), scale_(comparison) {}

  std::string draw() {
    const size_t means = grid_.programs.size() > 1 ? comparison_.groups().size() : 0;
    const bool has_clusters =
        grid_.columns.size() <= kColours.size() && grid_.programs.size() + means <= kMostClusters;
    const std::string title = "Speed-up over " + grid_.baseline_label;
    write_line(title, "font-size='15' font-weight='bold'");
    if (has_clusters) {
      draw_legend();
    } else if (means > 0) {
      write_line("A bar is the geometric mean of the programs, and its line spans them all.", "");
    }
    for (size_t gpu = 0; gpu < grid_.gpus.size(); ++gpu) {
      top_ += kLineHeight / 2;
      write_line(grid_.gpus[gpu].settings.name, "font-size='14' font-weight='bold'");
      has_clusters ? draw_clusters(gpu, means) : draw_rows(gpu);
    }
    return fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {0:.0f} {1:.0f}' width='{0:.0f}' "
        "height='{1:.0f}' font-family='sans-serif' font-size='12' "
        "fill='#222'>\n<title>{2}</title>\n"
        "<rect width='100%' height='100%' fill='white'/>\n{3}</svg>\n",
        right_ + kMargin, top_ + kMargin, xml_text(title), body_);
  }

 private:
  void write(double x, double y, const std::string& text, std::string_view attributes) {
    body_ += fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes,
                         xml_text(shortened(text)));
  }

  void write_line(const std::string& text, std::string_view attributes) {
    write(kMargin, top_ + 14, text, attributes);
    right_ = std::max(right_, kMargin + 1.3 * width_of(text));
    top_ += kLineHeight;
  }

  void line(double x, double y, double to_x, double to_y, std::string_view colour) {
    body_ += fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}'/>\n", x, y, to_x, to_y,
                         colour);
  }

  // Between two corners, and at least thick enough to see.
  void box(double x, double y, double to_x, double to_y, std::string_view colour,
           const std::string& hint) {
    const double width = std::max(std::abs(to_x - x), 2.0);
    const double height = std::max(std::abs(to_y - y), 2.0);
    body_ += fmt::format(
        "<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='{}'><title>{}</title>"
        "</rect>\n",
        (x + to_x - width) / 2, (y + to_y - height) / 2, width, height, colour, xml_text(hint));
  }

  void draw_legend() {
    constexpr double kWrap = 900;
    double x = kMargin;
    top_ += 4;
    for (size_t i = 0; i < grid_.columns.size() && grid_.columns.size() > 1; ++i) {
      const Column& column = grid_.columns[i];
      const std::string label = column.label + (column.best_of.empty() ? "" : " (best)");
      if (x > kMargin && x + width_of(label) > kWrap) {
        x = kMargin;
        top_ += kLineHeight;
      }
      box(x, top_ + 3, x + 12, top_ + 15, kColours[i], label);
      write(x + 16, top_ + 14, label, "");
      x += 32 + width_of(label);
      right_ = std::max(right_, x);
    }
    top_ += kLineHeight;
  }

  // The clusters are the programs, and then the groups.
  std::string cluster_label(size_t cluster) const {
    if (cluster < grid_.programs.size()) return grid_.programs[cluster].name;
    return "geomean, " + comparison_.groups()[cluster - grid_.programs.size()].label();
  }

  std::optional<double> geometric_mean(size_t gpu, const Group& group, size_t column) const {
    const std::optional<Means> means = comparison_.means(gpu, group, column);
    return means ? std::optional(means->front()) : std::nullopt;
  }

  void draw_clusters(size_t gpu, size_t means) {
    constexpr double kHeight = 240;
    constexpr double kGap = 14;
    constexpr double kSlant = 0.71;  // The labels lean by 45 degrees.
    const size_t programs = grid_.programs.size();
    const size_t clusters = programs + means;
    const size_t bars = grid_.columns.size();
    const double bar = std::clamp(700.0 / static_cast<double>(clusters * bars), 6.0, 36.0);
    const double pitch = bar * bars + kGap;
    double left = 56;
    double longest = 0;
    for (size_t i = 0; i < clusters; ++i) {
      longest = std::max(longest, kSlant * width_of(cluster_label(i)));
      left = std::max(left, kMargin + kSlant * width_of(cluster_label(i)) - (i + 0.5) * pitch);
    }
    const double right = left + clusters * pitch;
    const double bottom = top_ + kHeight;
    const auto y_of = [&](double speedup) { return bottom - kHeight * scale_.share(speedup); };

    if (means > 0) box(left + programs * pitch, top_, right, bottom, "#f2f2f2", "Geometric means");
    for (const double mark : scale_.marks()) {
      line(left, y_of(mark), right, y_of(mark), mark == 1 ? "#222" : "#ddd");
      write(left - 6, y_of(mark) + 4, fmt::format("{:g}\u00d7", mark), "text-anchor='end'");
    }
    for (size_t i = 0; i < clusters; ++i) {
      const double middle = left + (i + 0.5) * pitch;
      write(middle + 4, bottom + 14, cluster_label(i),
            fmt::format("text-anchor='end' transform='rotate(-45 {:.1f} {:.1f})'", middle + 4,
                        bottom + 14));
      for (size_t column = 0; column < bars; ++column) {
        const double x = left + i * pitch + kGap / 2 + column * bar;
        const std::optional<double> speedup =
            i < programs ? comparison_.cell(gpu, i, column).speedup
                         : geometric_mean(gpu, comparison_.groups()[i - programs], column);
        if (speedup) {
          box(x, y_of(1), x + bar - 1, y_of(*speedup), kColours[column],
              fmt::format("{}, {}: {:.3f}", cluster_label(i), grid_.columns[column].label,
                          *speedup));
        } else {
          write(x + bar / 2, y_of(1) - 3, "\u00d7",
                fmt::format("text-anchor='middle' fill='{}'", kFailureColour));
          has_gaps_ = true;
        }
      }
    }
    right_ = std::max(right_, right);
    top_ = bottom + longest + kLineHeight;
    if (std::exchange(has_gaps_, false))
      write_line("\u00d7 failed or not yet run", fmt::format("fill='{}'", kFailureColour));
  }

  // In the sweep's order if all fit, and otherwise the fastest.
  std::vector<size_t> columns_to_show(const std::vector<std::optional<double>>& means) {
    std::vector<size_t> columns(means.size());
    std::iota(columns.begin(), columns.end(), 0);
    if (columns.size() <= kMostRows) return columns;
    std::stable_sort(columns.begin(), columns.end(),
                     [&](size_t a, size_t b) { return means[a] > means[b]; });
    const auto absent = std::ranges::count(means, std::optional<double>());
    write_line(
        fmt::format("The {} fastest of {} columns{}", kMostRows, columns.size(),
                    absent == 0 ? "" : fmt::format("; {} failed or are not yet run", absent)),
        "");
    columns.resize(kMostRows);
    return columns;
  }

  void draw_rows(size_t gpu) {
    constexpr double kWidth = 480;
    constexpr double kRow = 16;
    std::vector<std::optional<double>> means(grid_.columns.size());
    for (size_t column = 0; column < means.size(); ++column)
      means[column] = geometric_mean(gpu, comparison_.groups().back(), column);
    const std::vector<size_t> columns = columns_to_show(means);
    double left = 0;
    for (const size_t column : columns)
      left = std::max(left, 2 * kMargin + width_of(grid_.columns[column].label));
    const auto x_of = [&](double speedup) { return left + kWidth * scale_.share(speedup); };

    top_ += kLineHeight;
    for (const double mark : scale_.marks()) {
      line(x_of(mark), top_, x_of(mark), top_ + kRow * columns.size(), mark == 1 ? "#222" : "#ddd");
      write(x_of(mark), top_ - 5, fmt::format("{:g}\u00d7", mark), "text-anchor='middle'");
    }
    for (const size_t column : columns) {
      const double y = std::exchange(top_, top_ + kRow) + kRow / 2;
      write(left - 8, y + 4, grid_.columns[column].label, "text-anchor='end'");
      const std::optional<double> mean = means[column];
      if (!mean) {
        write(left + 4, y + 4, "failed or not yet run", fmt::format("fill='{}'", kFailureColour));
        continue;
      }
      box(x_of(1), y - 5, x_of(*mean), y + 5, kColours[4], grid_.columns[column].label);
      double least = *mean;
      double most = *mean;
      for (size_t program = 0; program < grid_.programs.size(); ++program) {
        const double speedup = comparison_.cell(gpu, program, column).speedup.value_or(*mean);
        least = std::min(least, speedup);
        most = std::max(most, speedup);
      }
      line(x_of(least), y, x_of(most), y, "#222");
      write(left + kWidth + 8, y + 4, fmt::format("{:.3f}", *mean), "");
    }
    right_ = std::max(right_, left + kWidth + 64);
  }

  const Comparison& comparison_;
  const Grid& grid_;
  Scale scale_;
  std::string body_;
  double top_ = kMargin;  // Of what is drawn next.
  double right_ = 0;
  bool has_gaps_ = false;
};

}  // namespace

std::string chart_svg(const Comparison& comparison) { return Chart(comparison).draw(); }

}  // namespace smx::sweep
