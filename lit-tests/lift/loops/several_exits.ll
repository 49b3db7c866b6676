; Exits on counters and symbols become the domains of the tasklets. An exit on data makes a while loop.
; RUN: %opt -passes='print<sluice>' -disable-output %s 2>&1 | FileCheck %s

; CHECK-LABEL: sdfg two_bounds
; CHECK:      map i = 0:{{.*}} ({{polly|exits}}){{.*}}b[0:min(m, n)]
; CHECK-NEXT:   a[i] = 1  where 0 >= m && i == 0 && n >= 1 || m >= 1 && m >= i && n >= i + 1
; CHECK-NEXT:   b[i] = 2  where m >= i + 1 && n >= i + 1
define void @two_bounds(i32 %n, i32 %m, ptr %a, ptr %b) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %second ]
  %goes_on = icmp slt i32 %i, %n
  br i1 %goes_on, label %first, label %exit
first:
  %index = sext i32 %i to i64
  %to.a = getelementptr inbounds float, ptr %a, i64 %index
  store float 1.0, ptr %to.a
  %leaves = icmp sge i32 %i, %m
  br i1 %leaves, label %exit, label %second
second:
  %to.b = getelementptr inbounds float, ptr %b, i64 %index
  store float 2.0, ptr %to.b
  %next = add nsw i32 %i, 1
  br label %test
exit:
  ret void
}

; The exit that is taken decides the result.
; CHECK-LABEL: sdfg search
; CHECK:      while i = 0:max(1, n + 1)
; CHECK-NEXT:   result = -1  where 0 >= n && i == 0 || i == n && n >= 1
; CHECK-NEXT:   if (a[i] == 7) result = i  where n >= i + 1
; CHECK-NEXT:   if (a[i] == 7) break  where n >= i + 1
; CHECK-NEXT: result.2 = result
define i64 @search(i64 %n, ptr %a) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %goes_on = icmp slt i64 %i, %n
  br i1 %goes_on, label %body, label %exit
body:
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %found = icmp eq i32 %x, 7
  br i1 %found, label %exit, label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %test
exit:
  %result = phi i64 [ -1, %test ], [ %i, %body ]
  ret i64 %result
}
