/* The frame holds two of libgcc's struct _Unwind_Context, in which a CFA is followed by a pc. */
#include "unwind/rules/throw.h"

enum {
	FRAME_SIZE_LIMIT = 16 * 1024,
	INSTALL_DEPTH = 2, /* uw_install_context_1 and its memcpy */
};

bool throw_mend_caller(const struct walk_subject *subject, const struct stack_view *stack,
		       const struct walk_point *frame, struct registers *caller)
{
	const struct arch *arch = subject->arch;
	const unsigned word = arch->word_size;
	const uint64_t sp = frame->registers.value[arch->sp];
	const uint64_t cfa = caller->value[arch->sp], pc = caller->value[arch->pc];
	uint64_t first_pc = 0;
	bool is_from_outer_frame = false;

	/* The saved registers are overwritten with the handler's, before the return address is. */
	if (frame->index <= INSTALL_DEPTH)
		caller->known &= ~arch->callee_saved;
	if (cfa - sp > FRAME_SIZE_LIMIT)
		return true;
	for (uint64_t at = sp; at + 2 * word < cfa && stack_view_holds(stack, at, 2 * word);
	     at += word) {
		const uint64_t value = stack_view_word(stack, at, word);
		const uint64_t next = stack_view_word(stack, at + word, word);

		if (value == cfa && space_find(subject->space, next)) {
			if (!((next ^ pc) & space_address_mask(subject->space, arch)))
				return true;
			first_pc = next;
		}
		/* The contexts also point at the slots from which the handler's values come. */
		if (value >= cfa && stack_view_holds(stack, value, word) &&
		    stack_view_word(stack, value, word) == pc)
			is_from_outer_frame = true;
	}
	/* While a callee fills the first context, that holds some other pc. */
	if (!first_pc || (frame->is_return && !is_from_outer_frame))
		return true;
	caller->known &= ~arch->callee_saved;
	caller->value[arch->pc] = first_pc;
	return is_from_outer_frame;
}
