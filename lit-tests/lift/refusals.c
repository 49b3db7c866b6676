// Each kind of code that is not modelled gives its own remark.
// RUN: %remarks %s -sluice-force | FileCheck %s

void unknown(void);

// CHECK: call Missed OpaqueCall: {{.*}}'unknown'
void call(int n, int *a) {
  for (int i = 0; i < n; i++) a[i] = i, unknown();
}

// CHECK: ordered Missed OrderedAccess
void ordered(int n, volatile int *a) {
  for (int i = 0; i < n; i++) a[i] = i;
}

// CHECK: wide Missed UnsupportedType
void wide(int n, _BitInt(100) * a) {
  for (int i = 0; i < n; i++) a[i] *= 3;
}

struct Node {
  struct Node *next;
  int value;
};

// CHECK: list Missed UnknownPointer
void list(struct Node *node) {
  for (; node; node = node->next) node->value++;
}

// CHECK: endless Missed EndlessLoop
void endless(int *a) {
  for (int i = 0;; i++)
    if (a[i]++) break;
}

// CHECK: pragma Missed UserPragma
void pragma(int n, float *a, float *sum) {
#pragma clang loop vectorize(enable)
  for (int i = 0; i < n; i++) *sum += a[i];
}
