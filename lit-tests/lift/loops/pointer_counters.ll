; A pointer that advances becomes a subscript of a counter from 0.
; RUN: %opt -passes='print<sluice>' -disable-output %s 2>&1 | FileCheck %s

; for (p = a; p != a + n; p++) *p = *b, b += 2;
; CHECK-LABEL: sdfg up_to_an_end
; CHECK:      falls back if a loop does not end: 0 >= n + 1
; CHECK-NEXT: map i = 0:n (exits)
; CHECK-NEXT:   a[i] = b[2*i]{{$}}
define void @up_to_an_end(i64 %n, ptr %a, ptr %b) {
entry:
  %end = getelementptr inbounds float, ptr %a, i64 %n
  br label %test
test:
  %p = phi ptr [ %a, %entry ], [ %p.next, %body ]
  %q = phi ptr [ %b, %entry ], [ %q.next, %body ]
  %ends = icmp eq ptr %p, %end
  br i1 %ends, label %exit, label %body
body:
  %x = load float, ptr %q
  store float %x, ptr %p
  %p.next = getelementptr inbounds float, ptr %p, i64 1
  %q.next = getelementptr inbounds float, ptr %q, i64 2
  br label %test
exit:
  ret void
}

; for (p = a + n; p > a;) *--p = 1;
; CHECK-LABEL: sdfg downward
; CHECK:      map i = 0:n (exits)
; CHECK-NEXT:   a[n - i - 1] = 1{{$}}
define void @downward(i64 %n, ptr %a) {
entry:
  %end = getelementptr inbounds float, ptr %a, i64 %n
  br label %test
test:
  %p = phi ptr [ %end, %entry ], [ %p.next, %body ]
  %goes_on = icmp ugt ptr %p, %a
  br i1 %goes_on, label %body, label %exit
body:
  %p.next = getelementptr inbounds float, ptr %p, i64 -1
  store float 1.0, ptr %p.next
  br label %test
exit:
  ret void
}

; One pointer runs through all rows.
; CHECK-LABEL: sdfg through_rows
; CHECK:      array a: float[][m]
; CHECK:      map i = 0:n (exits)
; CHECK-NEXT:   map j = 0:m (exits)
; CHECK-NEXT:     a[i, j] = 1{{$}}
define void @through_rows(i64 %n, i64 %m, ptr %a) {
entry:
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %row.end ]
  %row = phi ptr [ %a, %entry ], [ %p, %row.end ]
  %has_row = icmp slt i64 %i, %n
  br i1 %has_row, label %columns, label %exit
columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %body ]
  %p = phi ptr [ %row, %rows ], [ %p.next, %body ]
  %has_column = icmp slt i64 %j, %m
  br i1 %has_column, label %body, label %row.end
body:
  store float 1.0, ptr %p
  %p.next = getelementptr inbounds float, ptr %p, i64 1
  %j.next = add nsw i64 %j, 1
  br label %columns
row.end:
  %i.next = add nsw i64 %i, 1
  br label %rows
exit:
  ret void
}
