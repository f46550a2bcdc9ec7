// kmeans: the assignment step of k-means. A point's features lie side by side.
// Usage: kmeans [points]
#include "study.h"

constexpr int kFeatures = 34;
constexpr int kClusters = 3;

float distance_squared(const float* point, const float* centre) {
  float sum = 0;
  for (int f = 0; f < kFeatures; ++f) sum += (point[f] - centre[f]) * (point[f] - centre[f]);
  return sum;
}

// One thread for each point.
__global__ void assign(int n, int features, int clusters, const float* points, const float* centres,
                       int* membership) {
  const int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= n) return;
  int nearest = 0;
  float least = INFINITY;
  for (int c = 0; c < clusters; ++c) {
    float distance = 0;
    for (int f = 0; f < features; ++f) {
      const float difference = points[p * features + f] - centres[c * features + f];
      distance += difference * difference;
    }
    if (distance < least) {
      least = distance;
      nearest = c;
    }
  }
  membership[p] = nearest;
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 30720);
  const std::vector<float> points = small_numbers(n * kFeatures, 1);
  const std::vector<float> centres = small_numbers(kClusters * kFeatures, 2);
  const DeviceArray<float> device_points(points), device_centres(centres);
  const DeviceArray<int> membership(std::vector<int>(n, -1));
  assign<<<divide_up(n, kThreads), kThreads>>>(n, kFeatures, kClusters, device_points.data(),
                                               device_centres.data(), membership.data());

  std::vector<int> want(n);
  for (int p = 0; p < n; ++p) {
    float distances[kClusters];
    for (int c = 0; c < kClusters; ++c)
      distances[c] = distance_squared(&points[p * kFeatures], &centres[c * kFeatures]);
    want[p] = std::min_element(distances, distances + kClusters) - distances;
  }
  return verdict("kmeans", n, membership.read() == want);
}
