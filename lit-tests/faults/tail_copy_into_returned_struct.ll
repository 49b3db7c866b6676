; `tail` on a call says that it touches no stack slot of the caller, which holds for a copy into the returned struct.
; If that struct is built in a local instead, the marker must go, or later passes take the local for never written.
; RUN: opt -mtriple=$(%clang -dumpmachine) -passes=verify %s -o %t.before.bc
; RUN: %opt -passes=sluice,verify -pass-remarks=sluice %t.before.bc -o %t.after.bc 2>&1 | grep remark
; RUN: %clang -O3 %t.before.bc %S/Inputs/tail_copy_into_returned_struct.c -o %t.plain && %t.plain > %t.expected
; RUN: %clang -O3 %t.after.bc %S/Inputs/tail_copy_into_returned_struct.c -o %t && %t | diff %t.expected -
%struct.Limits = type { [4 x double], [4 x double] }

; Sums the columns of a in place, and returns *limits.
define void @integrate(ptr dead_on_unwind noalias writable sret(%struct.Limits) align 8 %result, ptr %limits, i64 %n,
                       ptr %a) noinline {
entry:
  br label %column
column:
  %j = phi i64 [ 0, %entry ], [ %j.next, %column.end ]
  br label %row
row:
  %i = phi i64 [ 0, %column ], [ %i.next, %row ]
  %i.next = add nuw nsw i64 %i, 1
  %start = mul nsw i64 %i, %n
  %cell = add nsw i64 %start, %j
  %above.at = getelementptr inbounds double, ptr %a, i64 %cell
  %below.at = getelementptr inbounds double, ptr %above.at, i64 %n
  %above = load double, ptr %above.at
  %below = load double, ptr %below.at
  %sum = fadd double %above, %below
  store double %sum, ptr %below.at
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %row, label %column.end
column.end:
  %j.next = add nuw nsw i64 %j, 1
  %j.more = icmp slt i64 %j.next, %n
  br i1 %j.more, label %column, label %exit
exit:
  tail call void @llvm.memcpy.p0.p0.i64(ptr align 8 %result, ptr align 8 %limits, i64 64, i1 false)
  ret void
}
