/* Unloads ./library.so, and runs x86-64 code of its own in a huge page where `unused` was. */
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
	HUGE_PAGE = 2 * 1024 * 1024
};

/* mov $1000000,%ecx; 1: dec %ecx; jnz 1b; ret */
static const char code[] = "\xb9\x40\x42\x0f\x00\xff\xc9\x75\xfc\xc3";

int main(void)
{
	void *library = dlopen("./library.so", RTLD_NOW);
	const uintptr_t start = ((uintptr_t)dlsym(library, "unused") | (HUGE_PAGE - 1)) + 1;

	dlclose(library);

	void *page = mmap((void *)start, HUGE_PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	memcpy(page, code, sizeof code);
	while (clock() < CLOCKS_PER_SEC / 8)
		((void (*)(void))page)();
	return 0;
}
