/* Lists the instructions by which a loop could change the matrix of a product in it.
 *
 * Solvers print and take the time as they go. The libraries' functions for that write only to their streams, or to the
 * place that they are given. Any other call that is left once the loop's callees are inlined may write anywhere. */
#include "../cfg.h"
#include "sluice/fortran.h"
#include "sluice/reuse.h"

static bool starts_with_any(const char *name, const char *const *prefixes, int count) {
  for (int i = 0; i < count; i++)
    if (!strncmp(name, prefixes[i], strlen(prefixes[i]))) return true;
  return false;
}

static const char *name_of(LLVMValueRef global) { return LLVMGetValueName2(global, &(size_t){0}); }

bool is_standard_output(LLVMValueRef call) {
  static const char *const functions[] = {"_ZNSols",
                                          "_ZStls",
                                          "_ZNSo5flush",
                                          "_ZSt4endl",
                                          "_ZSt5flush",
                                          "_ZNSo9_M_insert",
                                          "_ZSt16__ostream_insert",
                                          "_ZNSt3__1ls",
                                          "_ZNSt3__14endl",
                                          "_ZNSt3__15flush",
                                          "_ZNSt3__113basic_ostream"};
  static const char *const manipulators[] = {"_ZSt", "_ZNSt3__1"};
  static const char *const streams[] = {"_ZSt4cout",      "_ZSt4cerr",      "_ZSt4clog",
                                        "_ZNSt3__14cout", "_ZNSt3__14cerr", "_ZNSt3__14clog"};
  const char *name = callee_name(call);
  if (!starts_with_any(name, functions, LENGTH(functions)) || !LLVMGetNumArgOperands(call)) return false;
  /* One that takes a function calls it. */
  LLVMValueRef stream = LLVMGetOperand(call, 0), last = LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1);
  if (strstr(name, "PFR") &&
      !(LLVMIsAFunction(last) && starts_with_any(name_of(last), manipulators, LENGTH(manipulators))))
    return false;
  return LLVMIsAGlobalVariable(stream) ? starts_with_any(name_of(stream), streams, LENGTH(streams))
                                       : is_standard_output(stream);
}

enum { NO_ARGUMENT = -1, LARGEST_TIME = 256 };

// clang-format off
static const struct {
  const char *name;
  int format, result; /* The arguments that hold those. */
} quiet_functions[] = {
    {"printf", 0, NO_ARGUMENT}, {"__printf_chk", 1, NO_ARGUMENT}, {"fprintf", 1, NO_ARGUMENT}, {"__fprintf_chk", 2, NO_ARGUMENT},
    {"clock_gettime", NO_ARGUMENT, 1}, {"getrusage", NO_ARGUMENT, 1}, {"gettimeofday", NO_ARGUMENT, 0}, {"time", NO_ARGUMENT, 0},
#define PLAIN(name) {name, NO_ARGUMENT, NO_ARGUMENT}
    PLAIN("puts"), PLAIN("putchar"), PLAIN("fputs"), PLAIN("fputc"), PLAIN("putc"), PLAIN("fwrite"), PLAIN("fflush"),
    PLAIN("clock"), PLAIN("omp_get_wtime"), PLAIN("MPI_Wtime"), PLAIN("rand"), PLAIN("drand48"),
    PLAIN("_ZNSt6chrono3_V212steady_clock3nowEv"), PLAIN("_ZNSt6chrono3_V212system_clock3nowEv"),
    PLAIN("_ZNSt3__16chrono12steady_clock3nowEv"), PLAIN("_ZNSt3__16chrono12system_clock3nowEv"),
    PLAIN("_FortranACpuTime"), PLAIN("_FortranASystemClockCount"),
};
// clang-format on

static LLVMValueRef in_user_module(Scratch *scratch, LLVMValueRef value) {
  if (!LLVMIsAGlobalValue(value)) return NULL;
  return LLVMGetGlobalParent(value) == LLVMGetGlobalParent(scratch_source(scratch)) ? value
                                                                                    : scratch_original(scratch, value);
}

/* `%n` stores through a pointer. */
static bool is_harmless_format(Scratch *scratch, LLVMValueRef format) {
  LLVMValueRef global = in_user_module(scratch, format);
  LLVMValueRef text =
      global && LLVMIsAGlobalVariable(global) && LLVMIsGlobalConstant(global) ? LLVMGetInitializer(global) : NULL;
  if (!text || !LLVMIsAConstantDataSequential(text) || !LLVMIsConstantString(text)) return false;
  size_t length;
  const char *at = LLVMGetAsString(text, &length);
  if (!memchr(at, 0, length)) return false;
  while ((at = strchr(at, '%'))) {
    at += 1 + strspn(at + 1, "0123456789$*.#-+ 'hlLqjzt");
    if (*at == 'n') return false;
    at += *at != 0;
  }
  return true;
}

bool has_own_streams(Scratch *scratch) {
  LLVMModuleRef module = LLVMGetGlobalParent(scratch_source(scratch));
  return LLVMGetNamedFunction(module, "fmemopen") || LLVMGetNamedFunction(module, "fopencookie");
}

bool is_fortran_output(const char *name) {
  static const char *const prefixes[] = {"_FortranAioBeginExternalListOutput",
                                         "_FortranAioBeginExternalFormattedOutput",
                                         "_FortranAioOutputInteger",
                                         "_FortranAioOutputReal",
                                         "_FortranAioOutputAscii",
                                         "_FortranAioOutputLogical",
                                         "_FortranAioEndIoStatement"};
  return starts_with_any(name, prefixes, LENGTH(prefixes));
}

static LLVMValueRef bytes_constant(LLVMValueRef beside, uint64_t bytes) {
  return LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(beside))), bytes, false);
}

static bool instruction_writes(Scratch *scratch, LLVMValueRef instruction, Write *write, int depth);

static bool writes_only_locals(Scratch *scratch, LLVMValueRef call, int depth) {
  enum { MAX_CALL_DEPTH = 3, MAX_INSTRUCTIONS = 300 };
  LLVMValueRef callee = *callee_name(call) ? in_user_module(scratch, LLVMGetCalledValue(call)) : NULL;
  LLVMValueRef body = callee && depth < MAX_CALL_DEPTH ? called_body(callee) : NULL;
  if (!body) return false;
  int size = 0;
  EACH_BLOCK(block, body)
    EACH_INSTRUCTION(instruction, block) {
      Write write = {0};
      if (++size > MAX_INSTRUCTIONS || (instruction_writes(scratch, instruction, &write, depth + 1) &&
                                        !(write.address && LLVMIsAAllocaInst(underlying_object(write.address)))))
        return false;
    }
  return true;
}

bool is_self_contained(Scratch *scratch, LLVMValueRef call) { return writes_only_locals(scratch, call, 0); }

/* Each of these tells whether the instruction may write at all, and narrows `write` to where. */
static bool opaque_call_writes(Scratch *scratch, LLVMValueRef call, Write *write, int depth) {
  const char *name = callee_name(call);
  if (is_standard_output(call) || is_fortran_output(name) || is_errno_address(call) || is_entry_value(call) ||
      is_complex_product(call) || call_facts(call).is_pure || (library_function(call) && is_math_name(name)))
    return false;
  if (!*name || !LLVMIsDeclaration(LLVMGetCalledValue(call))) return !writes_only_locals(scratch, call, depth);
  for (int i = 0; i < LENGTH(quiet_functions); i++) {
    int format = quiet_functions[i].format, result = quiet_functions[i].result;
    if (strcmp(name, quiet_functions[i].name) != 0) continue;
    if ((int)LLVMGetNumArgOperands(call) <= MAX(format, result) || has_own_streams(scratch)) return true;
    if (result == NO_ARGUMENT)
      return format != NO_ARGUMENT && !is_harmless_format(scratch, LLVMGetOperand(call, format));
    if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, result))) != LLVMPointerTypeKind) return true;
    write->address = LLVMGetOperand(call, result);
    write->factors[0] = bytes_constant(call, LARGEST_TIME);
    return true;
  }
  return !writes_only_locals(scratch, call, depth);
}

static bool call_writes(Scratch *scratch, LLVMValueRef call, Write *write, int depth) {
  CallKind kind = classify_call(call);
  if (kind == CALL_OPAQUE) return opaque_call_writes(scratch, call, write, depth);
  if (kind >= CALL_MEMSET) *write = (Write){call, call, LLVMGetOperand(call, 0), .factors = {LLVMGetOperand(call, 2)}};
  /* Its block may be where a part of the matrix was. */
  if (kind == CALL_CALLOC && LLVMIsACallInst(call))
    *write = (Write){call, LLVMGetNextInstruction(call), call,
                     .factors = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1)}};
  return kind >= CALL_MEMSET || kind == CALL_CALLOC;
}

bool writes_nothing(Scratch *scratch, LLVMValueRef call) { return !call_writes(scratch, call, &(Write){0}, 0); }

/* After one of these, the writes of another thread may show. */
static bool synchronizes(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
    return LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
  return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) || LLVMIsAFenceInst(instruction) ||
         LLVMIsAVAArgInst(instruction) || LLVMIsACallBrInst(instruction);
}

static bool instruction_writes(Scratch *scratch, LLVMValueRef instruction, Write *write, int depth) {
  if (is_call(instruction)) return call_writes(scratch, instruction, write, depth);
  if (synchronizes(instruction)) return true;
  if (!LLVMIsAStoreInst(instruction)) return false;
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
  if (LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind) return true;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(scratch_function(scratch)));
  write->address = LLVMGetOperand(instruction, 1);
  write->factors[0] = bytes_constant(instruction, LLVMStoreSizeOfType(layout, type));
  return true;
}

/* LLVM's other answers hold only within one iteration, and flang's tags only within one call. */
static bool may_reach(Scratch *scratch, Write write, LLVMValueRef load) {
  LLVMValueRef object = underlying_object(write.address);
  if (LLVMIsNull(object)) return false;
  if ((LLVMIsAAllocaInst(object) || LLVMIsAGlobalVariable(object)) &&
      !scratch_objects_may_alias(scratch, object, LLVMGetOperand(load, 0)))
    return false;
  return !LLVMIsAStoreInst(write.culprit) || is_fortran(scratch_source(scratch)) ||
         scratch_types_may_alias(scratch, write.culprit, load);
}

static bool matters(Scratch *scratch, Write *write, ValueList loads) {
  bool reaches = !write->address;
  write->spares_integers = !reaches;
  EACH(load, loads) {
    if (!write->address || !may_reach(scratch, *write, load)) continue;
    reaches = true;
    write->spares_integers &= is_real(load);
  }
  return reaches;
}

/* A test of each address would slow an innermost loop down, so all its stores count as one write to anywhere. */
static void hoist_write(const Cfg *cfg, Write *write) {
  const Block *block = cfg_block_of(cfg, write->culprit);
  if (!block || !block->loop || !block->loop->preheader || !LLVMIsAStoreInst(write->culprit)) return;
  EACH(member, block->loop->members)
    if (member->loop != block->loop) return;
  write->address = NULL;
  write->place = terminator_of(block->loop->preheader);
}

WriteList find_writes(Arena *arena, Scratch *scratch, LLVMBasicBlockRef header, ProductNestList nests) {
  ValueList loads = {0};
  EACH(nest, nests)
    EACH(block, nest.blocks)
      EACH_INSTRUCTION(load, block)
        if (LLVMIsALoadInst(load)) PUSH(arena, loads, load);
  const Cfg *cfg = cfg_build(arena, scratch);
  WriteList writes = {0};
  BasicBlockList blocks = blocks_of_loop(arena, scratch, header);
  EACH(block, blocks)
    EACH_INSTRUCTION(instruction, block) {
      Write write = {instruction, .place = instruction};
      if (!instruction_writes(scratch, instruction, &write, 0) || !matters(scratch, &write, loads)) continue;
      hoist_write(cfg, &write);
      PUSH(arena, writes, write);
    }
  return writes;
}
