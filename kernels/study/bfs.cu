// bfs: breadth-first search of a random graph, with a mask for the frontier and two kernels for
// each level. Usage: bfs [nodes]
#include "study.h"

constexpr int kMostEdges = 11;  // A node has from 1 to this many.

struct Node {
  int first_edge;
  int edges;
};

// One thread for each node. Threads that race on a neighbour store the same values.
__global__ void expand(int n, const Node* nodes, const int* edges, char* frontier, char* reached,
                       const char* visited, int* cost) {
  const int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v >= n || !frontier[v]) return;
  frontier[v] = false;
  for (int e = nodes[v].first_edge; e < nodes[v].first_edge + nodes[v].edges; ++e) {
    const int w = edges[e];
    if (!visited[w]) {
      cost[w] = cost[v] + 1;
      reached[w] = true;
    }
  }
}

__global__ void advance(int n, char* frontier, char* reached, char* visited, int* more) {
  const int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v >= n || !reached[v]) return;
  frontier[v] = true;
  visited[v] = true;
  reached[v] = false;
  *more = true;
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 98304);
  std::vector<Node> nodes(n);
  std::vector<int> edges;
  for (int v = 0; v < n; ++v) {
    nodes[v] = {int(edges.size()), 1 + random_below(kMostEdges, 1, v)};
    for (int e = 0; e < nodes[v].edges; ++e) edges.push_back(random_below(n, 2, edges.size()));
  }
  std::vector<char> source(n);
  std::vector<int> want(n, -1);
  source[0] = true;
  want[0] = 0;

  const DeviceArray<Node> device_nodes(nodes);
  const DeviceArray<int> device_edges(edges), cost(want), more(1);
  const DeviceArray<char> frontier(source), visited(source), reached(n);
  const int blocks = divide_up(n, kThreads);
  do {
    cudaMemset(more.data(), 0, sizeof(int));
    expand<<<blocks, kThreads>>>(n, device_nodes.data(), device_edges.data(), frontier.data(),
                                 reached.data(), visited.data(), cost.data());
    advance<<<blocks, kThreads>>>(n, frontier.data(), reached.data(), visited.data(), more.data());
  } while (more.read()[0]);

  std::vector<int> queue{0};
  for (size_t head = 0; head < queue.size(); ++head) {
    const int v = queue[head];
    for (int e = 0; e < nodes[v].edges; ++e) {
      const int w = edges[nodes[v].first_edge + e];
      if (want[w] >= 0) continue;
      want[w] = want[v] + 1;
      queue.push_back(w);
    }
  }
  return verdict("bfs", n, cost.read() == want);
}
