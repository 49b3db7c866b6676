; A loop lifts to the same range whether it tests before its body or after it.
; RUN: %opt -passes='print<sluice>' -disable-output %s 2>&1 | FileCheck %s

; CHECK-LABEL: sdfg unrotated
; CHECK:      map i = 0:n (exits)  reads b[0:n]  writes a[0:n]
; CHECK-NEXT:   a[i] = b[i]{{$}}
define void @unrotated(i64 %n, ptr %a, ptr %b) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp slt i64 %i, %n
  br i1 %goes_on, label %body, label %exit
body:
  %from = getelementptr inbounds float, ptr %b, i64 %i
  %to = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %from
  store float %x, ptr %to
  %next = add nsw i64 %i, 1
  br label %test
exit:
  ret void
}

; CHECK-LABEL: sdfg rotated
; CHECK:      map i = 0:n (exits)  reads b[0:n]  writes a[0:n]
; CHECK-NEXT:   a[i] = b[i]{{$}}
define void @rotated(i64 %n, ptr %a, ptr %b) {
entry:
  %enters = icmp sgt i64 %n, 0
  br i1 %enters, label %body, label %exit
body:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %from = getelementptr inbounds float, ptr %b, i64 %i
  %to = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %from
  store float %x, ptr %to
  %next = add nuw nsw i64 %i, 1
  %ends = icmp eq i64 %next, %n
  br i1 %ends, label %exit, label %body
exit:
  ret void
}

; With no test in front, the body runs once even if n is not positive.
; CHECK-LABEL: sdfg unguarded
; CHECK:      map i = 0:max(1, n) (exits)
; CHECK-NEXT:   a[i] = b[i]{{$}}
define void @unguarded(i64 %n, ptr %a, ptr %b) {
entry:
  br label %body
body:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %from = getelementptr inbounds float, ptr %b, i64 %i
  %to = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %from
  store float %x, ptr %to
  %next = add nsw i64 %i, 1
  %goes_on = icmp slt i64 %next, %n
  br i1 %goes_on, label %body, label %exit
exit:
  ret void
}
