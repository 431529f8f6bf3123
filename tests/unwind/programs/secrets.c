/* Spins in code that no rule can leave, with a secret on the stack, in a register and behind fp. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void spin(uint64_t in_register, const void *false_record);

__asm__(".text\n"
	"spin:	mov %rsi, %rbp\n"
	"	lea 1f(%rip), %rax\n"
	"	mov $300000000, %ecx\n"
	"	imul $1, %rsp, %rsp\n"
	"1:	dec %ecx\n"
	"	jz 2f\n"
	"	jmp *%rax\n"
	"2:	xor %edi, %edi\n"
	"	mov $231, %eax\n"
	"	syscall\n");

int main(void)
{
	static char record[17];
	char password[32];
	uint64_t word;

	/* A dump stops at an untouched page, and a random gap lies below the environment. */
	for (const volatile char *at = password; at < getenv("TOKEN"); at += 1024)
		(void)*at;
	strcpy(password, "ON-THE-STACK");
	strcpy(record + 8, "BEHINDFP");
	memcpy(&word, "REGISTER", sizeof word);
	__asm__ volatile("" : : "r"(password) : "memory");
	spin(word, record);
	return password[0];
}
