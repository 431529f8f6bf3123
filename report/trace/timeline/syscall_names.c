#include "report/trace/timeline/syscall_names.h"

#include "arch/arch.h"
#include "arch/display.h"

/* What nearly every program calls. The wrong table turns their numbers into rare calls. */
static const char common_calls[] =
	" read write open openat close fstat fstat64 newfstatat statx lseek _llseek mmap mmap2"
	" munmap mprotect brk ioctl fcntl fcntl64 futex poll ppoll select _newselect pselect6 "
	"epoll_wait"
	" epoll_pwait epoll_ctl rt_sigaction rt_sigprocmask rt_sigreturn clone clone3 execve wait4"
	" exit_group nanosleep clock_nanosleep clock_gettime recvmsg sendmsg recvfrom sendto writev"
	" pread64 getpid getdents64 madvise dup2 dup3 pipe2 set_tid_address set_robust_list"
	" arch_prctl set_thread_area set_tls socketcall ";

static bool is_common(const char *name)
{
	AUTO_FREE char *word = xasprintf(" %s ", name);

	return strstr(common_calls, word) != NULL;
}

/* Of the numbered calls that have all of `flags`. */
static void count_numbers(const struct trace_thread *thread, syscall_key flags, struct map *counts)
{
	vector_for_each(use, &thread->syscalls)
		if (use->key && !(use->key & SYSCALL_NAMED) && (use->key & flags) == flags)
			map_add(counts, use->key & ~SYSCALL_IN_DOUBT, use->entries + 1);
}

static int64_t score(const struct map *counts, const struct syscall_table *table)
{
	const struct map_entry *entry;
	int64_t sum = 0;

	for (size_t position = 0; (entry = map_next(counts, &position));) {
		const char *name = syscall_table_name(table, (uint32_t)entry->key - 1);
		const int64_t weight = 64 - __builtin_clzll(entry->value);

		sum += !name ? -weight : is_common(name) ? weight : 0;
	}
	return sum;
}

static enum arch_id guess_arch(const struct timeline *timeline)
{
	CLEANUP(map_fini) struct map counts = { 0 };
	enum arch_id best = arch_fallback()->id;
	int64_t best_score = INT64_MIN;

	vector_for_each(thread, &timeline->threads)
		count_numbers(*thread, 0, &counts);
	for (enum arch_id arch = ARCH_UNKNOWN + 1; arch < ARCH_COUNT; arch++) {
		CLEANUP(syscall_table_fini) struct syscall_table table;

		syscall_table_init(&table, arch);

		int64_t fit = score(&counts, &table);

		if (arch_display_by_id(arch)->is_rare)
			fit -= llabs(fit) / 2 + 1;
		if (fit > best_score &&
		    (!timeline->word_size || timeline->word_size == arch_by_id(arch)->word_size)) {
			best = arch;
			best_score = fit;
		}
	}
	return best;
}

void syscall_names_init(struct syscall_names *names, const struct timeline *timeline)
{
	const uint64_t *counts = timeline->syscall_counts;
	const char *given = timeline->options->arch ? timeline->options->arch : timeline->arch;
	const struct arch *arch = given ? arch_by_name(given) : NULL;

	*names = (struct syscall_names){
		.timeline = timeline,
		.family = counts[SYSCALLS_NAMED] > counts[SYSCALLS_NUMBERED] ? SYSCALLS_NAMED
									     : SYSCALLS_NUMBERED,
		.arch = arch ? arch->id : ARCH_UNKNOWN,
		.is_guessed = !given && counts[SYSCALLS_NUMBERED],
	};
	if (names->is_guessed)
		names->arch = guess_arch(timeline);
	syscall_table_init(&names->table, names->arch);
}

void syscall_names_fini(struct syscall_names *names)
{
	syscall_table_fini(&names->table);
}

const char *syscall_names_find(struct syscall_names *names, syscall_key key)
{
	if (key & SYSCALL_NAMED)
		return catalog_text(names->timeline->catalog, key & ~SYSCALL_NAMED);

	const char *name = syscall_table_name(&names->table, key - 1);

	if (name)
		return name;
	snprintf(names->numbered, sizeof names->numbered, "syscall_%u",
		 (key & ~SYSCALL_IN_DOUBT) - 1);
	return names->numbered;
}

int64_t syscall_names_fit(const struct trace_thread *thread, const struct syscall_table *table)
{
	CLEANUP(map_fini) struct map counts = { 0 };

	count_numbers(thread, SYSCALL_IN_DOUBT, &counts);
	return score(&counts, table);
}

void syscall_names_warn(const struct timeline *timeline)
{
	CLEANUP(syscall_names_fini) struct syscall_names names;

	syscall_names_init(&names, timeline);
	if (names.family == SYSCALLS_NAMED || !timeline->syscall_counts[SYSCALLS_NUMBERED])
		return;
	if (timeline->doubted_arch)
		print_notice(
			"threads whose system calls fit %s better show them by number; name them "
			"with --arch %s and --tid",
			arch_by_id(timeline->doubted_arch)->name,
			arch_by_id(timeline->doubted_arch)->name);
	if (names.is_guessed)
		print_notice("the trace names no architecture, and its system call numbers fit %s "
			     "best; --arch picks another",
			     arch_by_id(names.arch)->name);
	else if (!names.arch)
		print_notice("no names are known for the system calls of %s; record the syscalls:* "
			     "events, which carry their own",
			     timeline->arch);
}
