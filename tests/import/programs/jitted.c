/* Calls spin() through x86-64 code in anonymous memory, which a jitdump file describes. */
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push %rax; call *%rdi; pop %rax; ret */
static const char code[5] = "\x50\xff\xd7\x58\xc3";
static const char name[] = "generated";

static void spin(void)
{
	while (clock() < CLOCKS_PER_SEC / 4)
		for (volatile int i = 0; i < 1000000; i++)
			;
}

int main(void)
{
	const uint32_t pid = (uint32_t)getpid();
	const uint32_t header[10] = { 0x4a695444, 1, sizeof header, EM_X86_64, 0, pid };
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct timespec now;
	char path[64];

	snprintf(path, sizeof path, "jit-%u.dump", pid);

	FILE *dump = fopen(path, "w+");

	if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	clock_gettime(CLOCK_MONOTONIC, &now);

	const uint64_t load[7] = {
		(sizeof load + sizeof name + sizeof code) << 32,
		(uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
		(uint64_t)pid << 32 | pid,
		(uintptr_t)page,
		(uintptr_t)page,
		sizeof code,
	};

	fwrite(header, sizeof header, 1, dump);
	fwrite(load, sizeof load, 1, dump);
	fwrite(name, sizeof name, 1, dump);
	fwrite(memcpy(page, code, sizeof code), sizeof code, 1, dump);
	fflush(dump);
	((void (*)(void (*)(void)))page)(spin);
	return 0;
}
