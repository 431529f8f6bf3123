/*
 * usage: unreadable framed|frameless|framed-opaque|opaque
 * Calls x86-64 code in anonymous memory from a thread whose every other frame keeps a record.
 */
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define SPIN "\xb9\x40\x42\x0f\x00\xff\xc9\x75\xfc" /* mov $1000000,%ecx; 1: dec %ecx; jnz 1b */

static const char framed[] = "\x55\x48\x89\xe5" SPIN "\x5d\xc3";
static const char frameless[] = SPIN "\xc3";
/* These reach their end by a jump that hides it: lea 2(%rip), %rax; jmp *%rax */
#define HIDDEN "\x48\x8d\x05\x02\x00\x00\x00\xff\xe0"
static const char framed_opaque[] = "\x55\x48\x89\xe5" SPIN HIDDEN "\x5d\xc3";
static const char opaque[] = SPIN HIDDEN "\xc3";
static volatile int sink;

__attribute__((noinline)) static void inner(void (*code)(void))
{
	code();
	sink++;
}

__attribute__((noinline)) static void outer(void (*code)(void))
{
#ifdef THROUGH_POINTER
	void (*volatile pointer)(void (*)(void)) = inner;

	pointer(code);
#else
	inner(code);
#endif
	sink++;
}

/* Its table calls it the root, so that a chain can be whole with any C library. */
__attribute__((noinline)) static void root(void (*code)(void))
{
	__asm__ volatile(".cfi_undefined rip");
	while (clock() < CLOCKS_PER_SEC / 5)
		outer(code);
}

int main(int argc, char **argv)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (strcmp(argv[argc - 1], "framed") == 0)
		memcpy(page, framed, sizeof framed);
	else if (strcmp(argv[argc - 1], "framed-opaque") == 0)
		memcpy(page, framed_opaque, sizeof framed_opaque);
	else if (strcmp(argv[argc - 1], "opaque") == 0)
		memcpy(page, opaque, sizeof opaque);
	else
		memcpy(page, frameless, sizeof frameless);
	root((void (*)(void))page);
	return 0;
}
