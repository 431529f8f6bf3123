/* Code that is returned to though it called nothing, known by its bytes. */
#include "arch/x86/analysis.h"

#include "arch/x86/decode.h"

enum {
	ANY = -1,
	PATTERN_LIMIT = 12,
	/* From sp at a trampoline's start to struct sigcontext: the kernel's asm/sigframe.h. */
	CONTEXT_64 = 40,
	CONTEXT_32 = 4,
	CONTEXT_32_RT = 160,
};

struct trampoline {
	uint8_t word_size;
	uint8_t length;
	int16_t bytes[PATTERN_LIMIT];
	uint8_t starts;	     /* a bit for each offset at which a pc can be */
	int16_t context_at;  /* 0 for the root of a stack */
	uint8_t popped_from; /* the offset from which sp is one word higher, or 0 */
};

static const struct trampoline trampolines[] = {
	/* mov $rt_sigreturn, %rax or %eax; syscall */
	{ 8, 9, { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 }, 1 << 0 | 1 << 7, CONTEXT_64 },
	{ 8, 7, { 0xb8, 15, 0, 0, 0, 0x0f, 0x05 }, 1 << 0 | 1 << 5, CONTEXT_64 },
	/* pop %eax; mov $sigreturn, %eax; int $0x80 */
	{ 4, 8, { 0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80 }, 1 << 0 | 1 << 1 | 1 << 6, CONTEXT_32, 1 },
	/* mov $rt_sigreturn, %eax; int $0x80 */
	{ 4, 7, { 0xb8, 173, 0, 0, 0, 0xcd, 0x80 }, 1 << 0 | 1 << 5, CONTEXT_32_RT },
	/* What glibc's makecontext returns to: mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi */
	{ 8,
	  10,
	  { 0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, 0x48, 0x85, 0xff },
	  1 << 0 | 1 << 3 | 1 << 7 },
	/* The same on i386: lea (%esp,%ebx,4), %esp; cmpl $0, (%esp) */
	{ 4, 7, { 0x8d, 0x24, 0x9c, 0x83, 0x3c, 0x24, 0 }, 1 << 0 | 1 << 3 },
	/* Go's runtime.goexit: nop; call goexit1; nop, between the linker's padding */
	{ 8, 9, { 0xcc, 0x90, 0xe8, ANY, ANY, ANY, ANY, 0x90, 0xcc }, 1 << 2 },
	{ 4, 9, { 0xcc, 0x90, 0xe8, ANY, ANY, ANY, ANY, 0x90, 0xcc }, 1 << 2 },
};

static bool matches(const struct trampoline *trampoline, const struct code *code, uint64_t start)
{
	struct cursor cursor = code_cursor(code, start);

	for (size_t i = 0; i < trampoline->length; i++) {
		const uint8_t byte = cursor_u8(&cursor);

		if (trampoline->bytes[i] != ANY && trampoline->bytes[i] != byte)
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

bool x86_signal_rule(const struct arch *arch, const struct site *site, struct rule *rule)
{
	for (size_t i = 0; i < ARRAY_COUNT(trampolines); i++) {
		const struct trampoline *trampoline = &trampolines[i];

		for (unsigned left = trampoline->starts; left; left &= left - 1) {
			const unsigned offset = (unsigned)__builtin_ctz(left);
			const bool has_popped =
				trampoline->popped_from && offset >= trampoline->popped_from;

			if (trampoline->word_size != arch->word_size ||
			    !matches(trampoline, &site->code, site->address - offset))
				continue;
			if (trampoline->context_at)
				restore_context(
					arch, trampoline->context_at - has_popped * arch->word_size,
					rule);
			else
				rule->flags = RULE_ROOT;
			return true;
		}
	}
	return false;
}
