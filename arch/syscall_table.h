/* The names of system calls by number, for each architecture, on any host. */
#pragma once

#include "arch/id.h"
#include "base/map.h"
#include "base/string_set.h"

struct syscall_table {
	struct string_set names;
	struct map numbers;
};

void syscall_table_init(struct syscall_table *table, enum arch_id arch);
void syscall_table_fini(struct syscall_table *table);

/* NULL for a number that is not known. */
const char *syscall_table_name(const struct syscall_table *table, uint32_t number);
