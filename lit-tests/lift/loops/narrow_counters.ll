; A narrow counter that may wrap is taken not to, and the guard tests that.
; RUN: %opt -passes='print<sluice>' -disable-output %s 2>&1 | FileCheck %s

; for (uint8_t i = 0; i < n; i++) never ends if n is 256 or more.
; CHECK-LABEL: sdfg byte_counter
; CHECK:      falls back if an index wraps around: n >= 256
; CHECK:      map i = 0:n (exits)
; CHECK-NEXT:   a[i] = 1{{$}}
define void @byte_counter(i32 %n, ptr %a) {
entry:
  br label %test
test:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %wide = zext i8 %i to i32
  %goes_on = icmp slt i32 %wide, %n
  br i1 %goes_on, label %body, label %exit
body:
  %index = zext i8 %i to i64
  %to = getelementptr inbounds float, ptr %a, i64 %index
  store float 1.0, ptr %to
  %next = add i8 %i, 1
  br label %test
exit:
  ret void
}

; With a bound of its own type, it cannot wrap.
; CHECK-LABEL: sdfg short_counter
; CHECK:      symbols n: int16
; CHECK-NOT:  falls back
; CHECK:      map i = 0:n (exits)
; CHECK-NEXT:   a[i] = 1{{$}}
define void @short_counter(i16 %n, ptr %a) {
entry:
  br label %test
test:
  %i = phi i16 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp slt i16 %i, %n
  br i1 %goes_on, label %body, label %exit
body:
  %index = sext i16 %i to i64
  %to = getelementptr inbounds float, ptr %a, i64 %index
  store float 1.0, ptr %to
  %next = add i16 %i, 1
  br label %test
exit:
  ret void
}

; This index certainly wraps, after 6 of the 100 iterations, so it must not become i + 250.
; CHECK-LABEL: sdfg wrapping_index
; CHECK-NOT:  falls back
; CHECK:      at = -6
; CHECK-NEXT: loop i = 0:100
; CHECK-NEXT:   a[zext.int64(at)] = 1
; CHECK-NEXT:   at = at + 1
define void @wrapping_index(ptr %a) {
entry:
  br label %body
body:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %at = phi i8 [ 250, %entry ], [ %at.next, %body ]
  %index = zext i8 %at to i64
  %to = getelementptr inbounds float, ptr %a, i64 %index
  store float 1.0, ptr %to
  %at.next = add i8 %at, 1
  %next = add nsw i64 %i, 1
  %goes_on = icmp slt i64 %next, 100
  br i1 %goes_on, label %body, label %exit
exit:
  ret void
}
