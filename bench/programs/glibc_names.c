/* What Debian's libstdc++ and libgcc take from glibc, so that they can be linked with musl. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <link.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/auxv.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char __libc_single_threaded;

int __sprintf_chk(char *text, int flag, size_t size, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	flag = vsnprintf(text, size, format, values);
	va_end(values);
	return flag;
}

unsigned long __getauxval(unsigned long type)
{
	return getauxval(type);
}

struct found_object {
	unsigned long long flags;
	void *start, *end, *link_map;
	uintptr_t unwind_table;
};

static int find_table(struct dl_phdr_info *object, size_t size, void *result)
{
	(void)size;
	for (int i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
			*(uintptr_t *)result = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
	return 1;
}

/* Only the program itself throws and catches. */
int find_object(void *address, struct found_object *found) __asm__("_dl_find_object");

int find_object(void *address, struct found_object *found)
{
	(void)address;
	return dl_iterate_phdr(find_table, &found->unwind_table) ? 0 : -1;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
