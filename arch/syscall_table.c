#include "arch/syscall_table.h"

#include "arch/display.h"

/* Since Linux 5.1, a new call has one number everywhere. */
static const char shared_calls[] =
	"424 pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree "
	"move_mount fsopen fsconfig fsmount fspick pidfd_open clone3 close_range openat2 "
	"pidfd_getfd faccessat2 process_madvise epoll_pwait2 mount_setattr quotactl_fd "
	"landlock_create_ruleset landlock_add_rule landlock_restrict_self memfd_secret "
	"process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 "
	"map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
	"lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat "
	"listxattrat removexattrat open_tree_attr ";

static void load(struct syscall_table *table, const char *words)
{
	uint64_t number = 0;

	for (size_t length; (length = strcspn(words, " ")); words += length + 1) {
		if (*words >= '0' && *words <= '9')
			number = strtoul(words, NULL, 10);
		else
			map_set(&table->numbers, number++,
				string_set_intern_bytes(&table->names, words, length));
	}
}

void syscall_table_init(struct syscall_table *table, enum arch_id arch)
{
	const struct arch_display *display = arch_display_by_id(arch);

	*table = (struct syscall_table){ 0 };
	if (display)
		load(table, display->system_calls);
	load(table, shared_calls);
}

void syscall_table_fini(struct syscall_table *table)
{
	string_set_fini(&table->names);
	map_fini(&table->numbers);
}

const char *syscall_table_name(const struct syscall_table *table, uint32_t number)
{
	const string_id name = (string_id)map_get(&table->numbers, number);

	return name ? string_set_text(&table->names, name) : NULL;
}
