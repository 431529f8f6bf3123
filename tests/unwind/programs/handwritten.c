/* handwritten KIND: x86-64 code that no compiler made, between main and leaf. */
#include "work.h"

#include <sys/mman.h>

FRAME void leaf(void);

FRAME void leaf(void)
{
	BURN(WORK_US);
}

#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.type " #name ", @function\n" #name ":\n" body ".size " #name              \
		", . - " #name)

/* No table, and something other than a frame in rbp. */
FUNCTION(bare, "push %rbp\n push %rbx\n mov $1, %ebp\n sub $40, %rsp\n call leaf\n"
	       "add $40, %rsp\n pop %rbx\n pop %rbp\n ret\n");

/* The table misses a push. */
FUNCTION(mistaken, ".cfi_startproc\n push $0\n mov $400000000, %ecx\n 1: dec %ecx\n jnz 1b\n"
		   "pop %rax\n ret\n .cfi_endproc\n");

/* Only its table tells how far it moves sp. */
FUNCTION(opaque, ".cfi_startproc\n push %rbx\n .cfi_offset %rbx, -16\n mov $32, %ebx\n"
		 "sub %rbx, %rsp\n .cfi_def_cfa_offset 48\n call leaf\n add %rbx, %rsp\n"
		 "pop %rbx\n ret\n .cfi_endproc\n");

/* It never returns, and its constant looks like padding and then a prologue, 16 bytes in. */
__asm__(".text\n int3\n .p2align 4, 0xcc\n decoy: sub $40, %rsp\n mov $0, %ecx\n"
	"movabs $0x9090500000000000, %rax\n call leaf\n xor %edi, %edi\n call exit@PLT\n ud2\n");

void bare(void), mistaken(void), opaque(void), decoy(void);

static FRAME void jit(void)
{
	/* sub $24, %rsp; call *%rdi; add $24, %rsp; ret: no frame pointer */
	static const unsigned char code[] = { 0x48, 0x83, 0xec, 24, 0xff, 0xd7,
					      0x48, 0x83, 0xc4, 24, 0xc3 };
	void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, code, sizeof code);
	((void (*)(void (*)(void)))page)(leaf);
	/* Its code can be read only while the process lives. */
	usleep(100000);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (strcmp(argv[1], "bare") == 0)
		bare();
	else if (strcmp(argv[1], "mistaken") == 0)
		mistaken();
	else if (strcmp(argv[1], "opaque") == 0)
		opaque();
	else if (strcmp(argv[1], "decoy") == 0)
		decoy();
	else
		jit();
	return 0;
}
