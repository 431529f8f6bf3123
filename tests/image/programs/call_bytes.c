/* x86-64 calls whose last five bytes can be read both as a direct and as an indirect call. */
#include <time.h>

#define SPIN(name)                                                                                 \
	void name(void)                                                                            \
	{                                                                                          \
		for (const clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)            \
			for (volatile int i = 0; i < 100000; i++)                                  \
				;                                                                  \
	}

SPIN(after_table)
SPIN(after_slot)
SPIN(after_jumper)

void by_table(void (**table)(void));
void by_slot(void (*function)(void));
void by_name(void);

#define BEGIN(name) ".globl " #name "; .type " #name ", @function; " #name ": .cfi_startproc\n"
#define END(name) ".cfi_endproc; .size " #name ", . - " #name "\n"
#define PUSH(name) "push %" #name "; .cfi_adjust_cfa_offset 8\n"
#define RETURN "pop %rbp; .cfi_adjust_cfa_offset -8; ret\n"

/* clang-format off */
__asm__(".text\n"
	/* ff 94 e8 00 01 00 00 ends like a call of what lies 0x100 further on. */
	BEGIN(by_table) PUSH(rbp)
	"xor %ebp, %ebp; lea -0x100(%rdi), %rax; call *0x100(%rax,%rbp,8)\n"
	"1:" RETURN END(by_table)
	".org 1b + 0x100, 0xcc\n"
	BEGIN(never_ran) "jmp *%rsi\n" END(never_ran)

	/* The e8 that ends the move, and then ff 54 24 00. */
	BEGIN(by_slot) PUSH(rdi)
	"mov %rbp, %rax; .byte 0xff, 0x54, 0x24, 0\n"
	"1: pop %rdi; .cfi_adjust_cfa_offset -8; ret\n" END(by_slot)
	".org 1b + 0x2454ff, 0xcc\n"
	BEGIN(never_ran_either) "jmp *%rsi\n" END(never_ran_either)

	/* A real direct call, after a move that ends in ff 94. */
	BEGIN(by_name) PUSH(rbp)
	"mov $0x94ff0000, %eax; call jumper\n" RETURN END(by_name)
	BEGIN(jumper) "jmp after_jumper\n" END(jumper));
/* clang-format on */

int main(void)
{
	void (*table[])(void) = { after_table };

	by_table(table);
	by_slot(after_slot);
	by_name();
	return 0;
}
