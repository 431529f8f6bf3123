/* Code that is returned to though it called nothing, known by its bytes. */
#include "arch/x86/analysis.h"

#include "arch/x86/decode.h"
#include "arch/x86/isa.h"

enum {
	INTERPRETER_SENDER_SP = -8, /* from fp: Java's interpreter moves a compiled caller's sp */
};

enum trampoline_kind {
	ENDS_STACK,
	ENDS_SIGNAL,
	RESTORES_REGISTERS, /* in sigreturn, where they are of two frames at once */
	RESUMES_INTERPRETER,
	STARTS_THREAD,
};

struct trampoline {
	enum trampoline_kind kind;
	uint8_t word_size;
	const char *bytes; /* in hexadecimal, where "??" is any; a pc can be at each '|' */
	/* From sp to struct sigcontext, at the first '|' and at the others: asm/sigframe.h. */
	int16_t context_at[2];
};

static const struct trampoline trampolines[] = {
	/* mov $rt_sigreturn, %rax or %eax; syscall */
	{ ENDS_SIGNAL, 8, "|48c7c00f000000|0f05", { 40, 40 } },
	{ ENDS_SIGNAL, 8, "|b80f000000|0f05", { 40, 40 } },
	/* pop %eax; mov $sigreturn, %eax; int $0x80 */
	{ ENDS_SIGNAL, 4, "|58|b877000000|cd80", { 4, 0 } },
	/* mov $rt_sigreturn, %eax; int $0x80 */
	{ ENDS_SIGNAL, 4, "|b8ad000000|cd80", { 160, 160 } },
	{ RESTORES_REGISTERS, 8, "48c7c00f0000000f05|" },
	{ RESTORES_REGISTERS, 8, "b80f0000000f05|" },
	{ RESTORES_REGISTERS, 4, "b877000000cd80|" },
	{ RESTORES_REGISTERS, 4, "b8ad000000cd80|" },
	/* glibc's makecontext returns to: mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi */
	{ ENDS_STACK, 8, "|4889dc|488b3c24|4885ff" },
	/* and on i386 to: lea (%esp,%ebx,4), %esp; cmpl $0, (%esp) */
	{ ENDS_STACK, 4, "|8d249c|833c2400" },
	/* Go's runtime.goexit: nop; call goexit1; nop, between the linker's padding */
	{ ENDS_STACK, 8, "cc90|e8????????90cc" },
	{ ENDS_STACK, 4, "cc90|e8????????90cc" },
	/* musl's clone gives the thread's result to exit, whose number it builds in two steps. */
	{ ENDS_STACK, 8, "|89c731c0b03c0f05" },
	{ ENDS_STACK, 4, "|89c331c040cd80" },
	/* glibc's clone and clone3: syscall; test %rax, %rax; jl error; je child; ret */
	{ STARTS_THREAD, 8, "0f05|4885c0|7c??|7401c3" },
	/* HotSpot reloads sp from its frame and clears that slot; since Java 21, an index. */
	{ RESUMES_INTERPRETER, 8, "|488b65f048c745f000000000" },
	{ RESUMES_INTERPRETER, 8, "|488b4df0488d64cd00" },
};

static unsigned digit_value(char digit)
{
	return (unsigned)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
}

/* Whether the code has the pattern, with `address` at the `mark` within it. */
static bool matches(const char *pattern, const char *mark, const struct code *code,
		    uint64_t address)
{
	size_t digits_before = 0;

	for (const char *at = pattern; at < mark; at++)
		digits_before += *at != '|';

	struct cursor cursor = code_cursor(code, address - digits_before / 2);

	for (const char *at = pattern; *at; at += 2) {
		at += *at == '|';
		if (!*at)
			break;

		const uint8_t byte = cursor_u8(&cursor);

		if (*at != '?' && byte != (digit_value(at[0]) << 4 | digit_value(at[1])))
			return false;
	}
	return !cursor.failed;
}

static void restore_context(const struct arch *arch, int32_t context, struct rule *rule)
{
	/* The order of struct sigcontext, which the pc follows. */
	static const uint8_t order_64[] = { 8,	    9,	    10,	    11,	    12,	    13,
					    14,	    15,	    X86_DI, X86_SI, X86_BP, X86_BX,
					    X86_DX, X86_AX, X86_CX, X86_SP };
	static const uint8_t order_32[] = { X86_DI, X86_SI, X86_BP, X86_SP,
					    X86_BX, X86_DX, X86_CX, X86_AX };
	const int32_t word = arch->word_size;
	const uint8_t *order = word == 8 ? order_64 : order_32;
	const size_t count = word == 8 ? ARRAY_COUNT(order_64) : ARRAY_COUNT(order_32);
	/* i386 has four segment registers before these, and a trap number and error code after. */
	int32_t at = context + (word == 8 ? 0 : 4 * word);

	for (size_t i = 0; i < count; i++, at += word) {
		if (order[i] == X86_SP)
			rule->cfa = recover_load(arch->sp, at);
		else
			rule_save(rule, x86_dwarf_number(arch, order[i]),
				  recover_load(arch->sp, at));
	}
	rule->pc = recover_load(arch->sp, at + (word == 8 ? 0 : 2 * word));
	rule->flags = RULE_SIGNAL;
}

static void make_rule(const struct arch *arch, const struct trampoline *trampoline, bool at_start,
		      struct rule *rule)
{
	switch (trampoline->kind) {
	case ENDS_STACK:
		rule->flags = RULE_ROOT;
		break;
	case ENDS_SIGNAL:
		restore_context(arch, trampoline->context_at[!at_start], rule);
		break;
	case RESTORES_REGISTERS:
		rule->source = RULE_FROM_INSTRUCTIONS;
		break;
	case STARTS_THREAD:
		*rule = (struct rule){ RULE_FROM_INSTRUCTIONS, RULE_CLONES };
		rule->cfa = recover_sum(arch->sp, arch->word_size);
		rule->pc = recover_load(arch->sp, 0);
		break;
	case RESUMES_INTERPRETER:
		x86_frame_pointer_rule(arch, rule);
		rule->cfa = recover_load(arch->fp, INTERPRETER_SENDER_SP);
		break;
	}
}

bool x86_signal_rule(const struct arch *arch, const struct site *site, struct rule *rule)
{
	for (size_t i = 0; i < ARRAY_COUNT(trampolines); i++) {
		const char *pattern = trampolines[i].bytes;

		if (trampolines[i].word_size != arch->word_size)
			continue;
		for (const char *mark = strchr(pattern, '|'); mark; mark = strchr(mark + 1, '|')) {
			if (matches(pattern, mark, &site->code, site->address)) {
				make_rule(arch, &trampolines[i], mark == pattern, rule);
				return true;
			}
		}
	}
	return false;
}
