/*
 * Names addresses of the running kernel. The kernel takes tens of milliseconds to print
 * /proc/kallsyms, and seconds on a small board, so a private copy is kept in the cache for as long
 * as the boot and the loaded modules stay the same, and searched without being loaded.
 */
#pragma once

#include "image/kernel/kallsyms_match.h"

/* Where offsets in the kernel count from: _text, or _stext if the kernel does not list that. */
struct kernel_anchor {
	const char *name;
	uint64_t address;
};

/* Reads only the first lines of /proc/kallsyms. False if addresses are hidden from this user. */
bool kallsyms_read_anchor(struct kernel_anchor *anchor);

struct kallsyms_copy;

void kallsyms_copy_free(struct kallsyms_copy *copy);
DEFINE_FREEP(kallsyms_copy);

/*
 * Each answers and concludes the queries, which are sorted by address. The first is quick, but is
 * false if there is no true copy, and may not know BPF programs, which come and go without notice.
 * It leaves the copy open in `*copy`, which starts as NULL. The second makes a new copy.
 */
bool kallsyms_resolve_from_copy(struct kallsyms_copy **copy, kallsyms_queries *queries);
void kallsyms_resolve_afresh(kallsyms_queries *queries);

struct kernel_module {
	uint64_t address;
	uint64_t size;
	char name[64];
};

typedef VECTOR(struct kernel_module) module_list;

/* Replaces the list with that of /proc/modules, by address. */
void kallsyms_read_modules(module_list *modules);
