/*
 * Changes stacks as OCaml 5 does, with the same kind of table: its own code runs on a stack in the
 * heap, and calls C back on the system stack.
 */
#include "work.h"

enum {
	FIBER_SIZE = 32 * 1024,
	FIBER_WORK_US = 8 * WORK_US,
};

/* The CFA is DW_OP_breg7 0, DW_OP_deref, DW_OP_plus_uconst 8: above the old sp, which it pushes. */
void call_on(char *top, void (*function)(void));
__asm__(".text\n"
	".type call_on, @function\n"
	"call_on: .cfi_startproc\n"
	"	.cfi_signal_frame\n"
	"	mov %rsp, -16(%rdi)\n"
	"	lea -16(%rdi), %rsp\n"
	"	.cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 8\n"
	"	call *%rsi\n"
	"	mov (%rsp), %rsp\n"
	"	.cfi_def_cfa %rsp, 8\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size call_on, . - call_on\n");

static char *system_stack;

static FRAME void native(void)
{
	BURN(FIBER_WORK_US);
}

static FRAME void managed(void)
{
	BURN(FIBER_WORK_US);
}

static FRAME void fiber(void)
{
	managed();
	call_on(system_stack, native);
	STAY();
}

int main(void)
{
	char *stack = malloc(FIBER_SIZE);

	system_stack = (char *)__builtin_frame_address(0) - 1024;
	call_on(stack + FIBER_SIZE, fiber);
	free(stack);
	return 0;
}
