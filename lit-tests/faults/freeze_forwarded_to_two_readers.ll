; A shift by too much is poison, and `freeze` turns it into one arbitrary value, which t keeps. Both readers of t must
; see that value. If the expression is forwarded, each reader freezes anew, and a vector shift and a scalar one differ.
; RUN: opt -mtriple=$(%clang -dumpmachine) -passes=verify %s -o %t.before.bc
; RUN: %opt -passes=sluice,verify -pass-remarks=sluice %t.before.bc -o %t.after.bc 2>&1 | grep remark
; RUN: %clang -O3 %t.before.bc %S/Inputs/freeze_forwarded_to_two_readers.c -o %t.plain && %t.plain > %t.expected
; RUN: %clang -O3 %t.after.bc %S/Inputs/freeze_forwarded_to_two_readers.c -o %t && %t | diff %t.expected -

declare noalias ptr @malloc(i64)
declare void @free(ptr)

; copy[i] = t[i], and sums[i + 1] = 3 * sums[i] + t[n - 1 - i], where t[i] = freeze(x[i] << amount).
define void @spread(i64 %n, i32 %amount, ptr noalias %x, ptr noalias %copy, ptr noalias %sums) noinline {
entry:
  %bytes = shl nuw nsw i64 %n, 2
  %t = call ptr @malloc(i64 %bytes)
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %i.next, %fill ]
  %x.at = getelementptr inbounds i32, ptr %x, i64 %i
  %input = load i32, ptr %x.at
  %shifted = shl i32 %input, %amount
  %frozen = freeze i32 %shifted
  %t.i = getelementptr inbounds i32, ptr %t, i64 %i
  store i32 %frozen, ptr %t.i
  %i.next = add nuw nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %fill, label %first
first:
  %j = phi i64 [ 0, %fill ], [ %j.next, %first ]
  %t.j = getelementptr inbounds i32, ptr %t, i64 %j
  %once = load i32, ptr %t.j
  %copy.at = getelementptr inbounds i32, ptr %copy, i64 %j
  store i32 %once, ptr %copy.at
  %j.next = add nuw nsw i64 %j, 1
  %j.more = icmp slt i64 %j.next, %n
  br i1 %j.more, label %first, label %second
second:
  %k = phi i64 [ 0, %first ], [ %k.next, %second ]
  %k.next = add nuw nsw i64 %k, 1
  %back = sub nsw i64 %n, %k.next
  %t.k = getelementptr inbounds i32, ptr %t, i64 %back
  %again = load i32, ptr %t.k
  %sums.at = getelementptr inbounds i32, ptr %sums, i64 %k
  %before = load i32, ptr %sums.at
  %scaled = mul i32 %before, 3
  %sum = add i32 %scaled, %again
  %sums.next = getelementptr inbounds i32, ptr %sums, i64 %k.next
  store i32 %sum, ptr %sums.next
  %k.more = icmp slt i64 %k.next, %n
  br i1 %k.more, label %second, label %exit
exit:
  call void @free(ptr %t)
  ret void
}
