// The size of the temporaries is tested against what the target's size_t can hold, before it is cut down to that.
// REQUIRES: msp430-registered-target, avr-registered-target
// RUN: %sluice --target=msp430 -O2 -mllvm -sluice-force -S -emit-llvm %s -o - | FileCheck %s
// RUN: %sluice --target=avr -mmcu=atmega328p -O2 -mllvm -sluice-force -S -emit-llvm %s -o - | FileCheck %s
// RUN: %sluice --target=msp430 -O2 -mllvm -sluice-force -S %s -o %t.s
void *malloc(__SIZE_TYPE__);
void free(void *);

// CHECK-LABEL: @two_temporaries(
// CHECK: icmp {{.*}}u{{[lg]}}t i{{[0-9]+}} %{{.*}}, 32{{[0-9][0-9][0-9]$}}
// CHECK: call {{.*}}@malloc(i16
void two_temporaries(int n, float *restrict a) {
  float *s = malloc(n * sizeof *s), *t = malloc(n * sizeof *t);
  s[0] = t[0] = 1;
  for (int i = 1; i < n; i++) s[i] = s[i / 2] + a[i], t[i] = t[i / 3] * a[i];
  for (int i = 0; i < n; i++) a[i] = s[n - 1 - i] + t[n - 1 - i];
  free(s);
  free(t);
}
