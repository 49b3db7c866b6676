// RUN: %same_output %s

// Volatile and atomic accesses keep their number and order: fusing the ticket loops, deleting the loop
// whose array is dead, or interchanging the nest that feeds the port changes what is observed.
#include <atomic>
#include <stdio.h>
#include <vector>

static int opaque(int v) {
  volatile int x = v;
  return x;
}
static void show(const char *tag, const void *p, size_t bytes) {
  unsigned long long h = 14695981039346656037u;
  for (size_t i = 0; i < bytes; i++) h = (h ^ ((const unsigned char *)p)[i]) * 1099511628211u;
  printf("%s %016llx\n", tag, h);
}

std::atomic<unsigned> ticket;
volatile unsigned port;

__attribute__((noinline)) void draw_twice(int count, unsigned *__restrict x, unsigned *__restrict y) {
  for (int i = 0; i < count; i++) x[i] = ticket.fetch_add(1, std::memory_order_relaxed);
  for (int i = 0; i < count; i++) y[i] = x[i] ^ ticket.fetch_add(3, std::memory_order_relaxed);
}

__attribute__((noinline)) void discard(int count) {
  unsigned *t = new unsigned[count > 0 ? count : 1];
  for (int i = 0; i < count; i++) t[i] = ticket.fetch_add(port & 7);
  delete[] t;
}

__attribute__((noinline)) void feed(int n, const unsigned *y) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) port = port * 31 + y[i * n + j];
}

int main() {
  constexpr int N = 200, S = N * N;
  std::vector<unsigned> x(S), y(S);
  for (int size : {N, 2, 1, 0, -1}) {
    int n = opaque(size);
    port = 5;
    discard(n * N);
    draw_twice(n * N, x.data(), y.data());
    feed(n, y.data());
    printf("%u %u ", ticket.load(), port);
    show("y", y.data(), S * sizeof(unsigned));
  }
}
