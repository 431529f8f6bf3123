/* Joins the table, and adds calls to it. */
#include "base/hash.h"
#include "base/lock.h"
#include "record/probes/library/library.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	COMMAND_SIZE = 16
};

/* Hooks are given no context, so this has to be global. It is written once, before main(). */
static struct {
	bool has_started;
	struct count_table *table;
	uint32_t command;
	uintptr_t trampolines;
} process;

static THREAD_LOCAL uint32_t lane; /* from 1 */

static const char *find_table_path(char **environment)
{
	static const char prefix[] = COUNT_TABLE_VARIABLE "=";

	for (; *environment; environment++) {
		size_t length = 0;

		while (prefix[length] && (*environment)[length] == prefix[length])
			length++;
		if (!prefix[length])
			return *environment + length;
	}
	return NULL;
}

static struct count_table *map_table(const char *path)
{
	const int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return NULL;

	const long size = syscall(SYS_lseek, fd, 0L, SEEK_END);
	struct count_table *table = MAP_FAILED;

	if (size >= (long)sizeof *table)
		table = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	/* The mapping keeps the lock, by which cgrec knows that this process or a child still runs.
	 */
	lock_share(fd, 0);
	syscall(SYS_close, fd);
	if (table == MAP_FAILED || table->version != COUNT_TABLE_VERSION)
		return NULL;
	/* Else a crash would spend its time on dumping the table. */
	syscall(SYS_madvise, table, size, MADV_DONTDUMP);
	return table;
}

static void choose_lane_again(void)
{
	lane = 0;
}

static void start(char **environment)
{
	const int saved_errno = errno;

	if (process.has_started || !environment)
		return;
	process.has_started = true;

	const char *path = find_table_path(environment);
	struct count_table *table = path ? map_table(path) : NULL;
	char command[COMMAND_SIZE];

	if (table && syscall(SYS_prctl, PR_GET_NAME, command) == 0) {
		pthread_atfork(NULL, NULL, choose_lane_again);
		process.command = name_intern(table, command, 0, 0);
		process.trampolines = entries_patch(table);
		process.table = table;
	}
	errno = saved_errno;
}

/* This runs before all other constructors, even the C library's, which is what sets `environ`. */
__attribute__((constructor)) static void start_first(int count, char **words, char **environment)
{
	(void)count, (void)words;
#ifdef __GLIBC__
	start(environment);
#else
	(void)environment;
	start(environ);
#endif
}

static uint32_t add_edge(struct count_table *table, const struct count_edge *key)
{
	if (__atomic_load_n(&table->edge_count, __ATOMIC_RELAXED) >= COUNT_EDGE_LIMIT)
		return 0;

	const uint32_t index = __atomic_fetch_add(&table->edge_count, 1, __ATOMIC_RELAXED);

	if (index >= COUNT_EDGE_LIMIT)
		return 0;
	table->edges[index].caller = key->caller;
	table->edges[index].callee = key->callee;
	table->edges[index].command = key->command;
	table->edges[index].lane = key->lane;
	return index + 1;
}

/* A thread that loses the race for a slot leaves its edge unused. */
static uint64_t *find_counter(struct count_table *table, const struct count_edge *key)
{
	const uint64_t owner = (uint64_t)key->command * COUNT_LANE_COUNT + key->lane;
	uint32_t position = (uint32_t)hash_u64(key->caller ^ (key->callee << 20) ^ (owner << 48));

	for (;; position++) {
		uint32_t *slot = &table->slots[position % COUNT_SLOT_COUNT];
		uint32_t number = __atomic_load_n(slot, __ATOMIC_ACQUIRE);

		if (UNLIKELY(!number)) {
			const uint32_t added = add_edge(table, key);

			if (!added)
				return &table->lost_calls;
			if (__atomic_compare_exchange_n(slot, &number, added, false,
							__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
				number = added;
		}

		struct count_edge *edge = &table->edges[(number - 1) % COUNT_EDGE_LIMIT];

		if (LIKELY(edge->caller == key->caller && edge->callee == key->callee &&
			   edge->command == key->command && edge->lane == key->lane))
			return &edge->calls;
	}
}

void count_call(uintptr_t caller, bool is_return, uintptr_t callee)
{
	if (UNLIKELY(!process.table))
		start(environ);

	struct count_table *table = process.table;
	struct count_edge key;

	if (UNLIKELY(!table))
		return;
	if (UNLIKELY(!lane)) {
		const uint32_t number =
			__atomic_fetch_add(&table->thread_count, 1, __ATOMIC_RELAXED);

		lane = 1 + number % COUNT_LANE_COUNT;
	}
	key.caller = location_of(table, caller) | (is_return ? LOCATION_IS_RETURN : 0);
	key.callee = location_of(table, callee);
	key.command = process.command;
	key.lane = lane;

	__auto_type counter = key.callee ? find_counter(table, &key) : &table->lost_calls;

#ifdef __GCC_HAVE_SYNC_COMPARE_AND_SWAP_8
	/* On i386 without floating point, only this older built-in needs no library. */
	__sync_fetch_and_add(counter, 1);
#else
	__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#endif
}

void count_from_mcount(uintptr_t return_address, uintptr_t inside_callee)
{
	if (!process.table || !process.table->subject.ignores_mcount)
		count_call(return_address, true, inside_callee);
}

void count_from_trampoline(uintptr_t return_address, uintptr_t callee_from_trampolines)
{
	count_call(return_address, true, process.trampolines + callee_from_trampolines);
}

/* Replacing these keeps a -pg program from starting its timer and writing an empty gmon.out. */
EXPORTED void __monstartup(unsigned long low, unsigned long high);
EXPORTED void _mcleanup(void);

void __monstartup(unsigned long low, unsigned long high)
{
	(void)low, (void)high;
}

void _mcleanup(void)
{
}
