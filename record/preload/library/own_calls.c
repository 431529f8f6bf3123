/*
 * Finds code that could install a seccomp filter, or block our signal, with a system call
 * instruction of its own. No wrapper would hear of that, and no later system call could safely ask,
 * so code is searched before it runs. Each such instruction must be seen to make another call.
 */
#include "arch/host.h"
#include "record/preload/library/library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* The heap's library has no signal. It comes after the sampler's, if a process has both. */
#ifdef FOR_HEAP
#define HAS_SIGNAL false
EXPORTED void cgprof_heap_search(uintptr_t within);
EXPORTED void cgprof_sampler_code(void) __attribute__((weak));
#else
#define HAS_SIGNAL true
EXPORTED void cgprof_heap_search(uintptr_t within) __attribute__((weak));
EXPORTED void cgprof_sampler_code(void);

void cgprof_sampler_code(void)
{
}
#endif

#ifdef HOST_NUMBER_REGISTER

enum {
	LEAD_SIZE =
		1024, /* of the code that is read before each, as a loop's constants come early */
	SHORT_LEAD_SIZE = 128, /* enough to fall in step with the true instructions */
	BRANCH_LIMIT = 16,
	ENDS_SIZE = 64, /* `_init` alone is smaller */
	/* Data looks like code too, but seldom sets a call's registers so few steps before. */
	NEAR_STEPS = 12,
	UNKNOWN = -1,
	PRIVATE_SIZE_LIMIT = 4 * 1024 * 1024,
	PART_SIZE = 512 * 1024,
};

struct text {
	const uint8_t *start, *end;
};

/* What the registers hold on the paths to an instruction. */
struct values {
	const uint8_t *start; /* of those paths: a function, or a block that a later one jumps to */
	const uint8_t *target; /* of a branch */
	int32_t of[REGISTER_LIMIT];
	unsigned near_steps; /* that are left since a move to one of those */
};

static void forget(struct values *values, uint32_t registers)
{
	for (; registers; registers &= registers - 1)
		values->of[__builtin_ctz(registers)] = UNKNOWN;
}

static void apply(struct values *values, const struct move *move, const uint8_t *next)
{
	const int32_t value = move->kind == MOVE_CONSTANT ? move->value
			      : move->kind == MOVE_COPY	  ? values->of[move->from]
							  : UNKNOWN;

	forget(values, move->written);
	values->near_steps -= values->near_steps > 0;
	if (move->kind == MOVE_END) {
		forget(values, UINT32_MAX);
		values->near_steps = 0;
		values->start = next;
	}
	if (move->kind == MOVE_NONE || move->kind == MOVE_END)
		return;
	values->of[move->to] = value;
	if (move->to == HOST_NUMBER_REGISTER || move->to == HOST_ARGUMENT_REGISTER)
		values->near_steps = NEAR_STEPS;
}

static bool may_harm(const struct values *values)
{
	const int32_t option = values->of[HOST_ARGUMENT_REGISTER];

	switch (values->of[HOST_NUMBER_REGISTER]) {
	case UNKNOWN:
		return values->near_steps;
	case SYS_prctl:
		return option == UNKNOWN || option == PR_SET_SECCOMP ||
		       option == SET_SYSCALL_USER_DISPATCH;
	case SYS_seccomp:
	case SYS_rt_sigaction:
	case SYS_rt_sigprocmask:
		return HAS_SIGNAL || values->of[HOST_NUMBER_REGISTER] == SYS_seccomp;
	default:
		return false;
	}
}

/* Takes in the branches that lead to `at`. */
static void join(struct values *values, struct values *branches, const uint8_t *at)
{
	for (struct values *branch = branches; branch < branches + BRANCH_LIMIT; branch++) {
		if (branch->target != at)
			continue;
		/* Paths that start later are padding, or come by a loop from those that start
		 * first. */
		if (branch->start < values->start)
			*values = *branch;
		if (branch->start > values->start)
			continue;
		for (size_t i = 0; i < REGISTER_LIMIT; i++)
			if (values->of[i] != branch->of[i])
				values->of[i] = UNKNOWN;
		values->near_steps = MAX(values->near_steps, branch->near_steps);
	}
}

/* Puts a branch in the place of one whose target is behind, if there is any. */
static void keep(const struct values *values, struct values *branches, const uint8_t *at,
		 const uint8_t *target)
{
	for (struct values *branch = branches; branch < branches + BRANCH_LIMIT; branch++)
		if (branch->target <= at) {
			*branch = *values;
			branch->target = target;
			return;
		}
}

static bool is_instruction(struct text text, const uint8_t *call)
{
	const uint8_t *at = call - MIN(call - text.start, SHORT_LEAD_SIZE);

	while (at < call)
		at += host_read_move(at, text.end, call).length;
	return at == call;
}

static bool is_harmful_call(struct text text, const uint8_t *call)
{
	struct values values = { 0 }, branches[BRANCH_LIMIT] = { 0 };

	forget(&values, UINT32_MAX);
	for (const uint8_t *at = call - MIN(call - text.start, LEAD_SIZE); at < call;) {
		const struct move move = host_read_move(at, text.end, call);

		if (move.jump > 0 && move.jump <= call - at)
			keep(&values, branches, at, at + move.jump);
		at += move.length;
		apply(&values, &move, at);
		join(&values, branches, at);
	}
	return may_harm(&values);
}

static bool has_harmful_call(struct text text, struct text part)
{
	for (const uint8_t *at = part.start; (at = host_find_call(at, part.end)); at++)
		if (is_instruction(text, at) && is_harmful_call(text, at))
			return true;
	return false;
}

/* Another mapping of the program's file up to `size`, or NULL. */
static const uint8_t *map_program(size_t size)
{
	const long fd = kernel_call(SYS_openat, AT_FDCWD, "/proc/self/exe", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return NULL;

	const long base =
		kernel_call(SYS_lseek, fd, 0, SEEK_END) < (long)size
			? -EINVAL
			: kernel_call(SYS_mmap, NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	kernel_call(SYS_close, fd);
	return is_mapping_error(base) ? NULL : (const uint8_t *)base;
}

/*
 * Code that is read becomes resident, which the heap's report would show. So a large program's is
 * read through another mapping, a part at a time. `offset` is that of the text in the file.
 */
static bool search_text(struct text text, bool is_program, size_t offset)
{
	const size_t end = offset + (size_t)(text.end - text.start);
	const uint8_t *file =
		!HAS_SIGNAL && is_program && end - offset > PART_SIZE ? map_program(end) : NULL;
	bool is_found = false;

	if (!file)
		return has_harmful_call(text, text);
	for (size_t at = offset; at < end && !is_found; at += PART_SIZE) {
		/* The parts overlap, as an instruction may lie across the border. */
		is_found = has_harmful_call(
			(struct text){ file + offset, file + end },
			(struct text){ file + at, file + MIN(at + PART_SIZE + ENDS_SIZE, end) });
		kernel_call(SYS_madvise, file, end, MADV_DONTNEED);
	}
	kernel_call(SYS_munmap, file, end);
	return is_found;
}

static bool holds(struct text text, uintptr_t address)
{
	return address >= (uintptr_t)text.start && address < (uintptr_t)text.end;
}

/* A segment that begins with the file's headers has data before `_init` and after `_fini`. */
static struct text without_data(const struct dl_phdr_info *object, struct text text)
{
	struct text code = text;

	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
			continue;
		for (const ElfW(Dyn) *entry =
			     (const ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
		     entry->d_tag != DT_NULL; entry++) {
			const uintptr_t address = object->dlpi_addr + entry->d_un.d_ptr;

			if (entry->d_tag == DT_INIT && holds(text, address))
				code.start = (const uint8_t *)address;
			if (entry->d_tag == DT_FINI && holds(text, address))
				code.end = (const uint8_t *)address;
		}
	}
	/* Some linkers put both after the rest of the code. */
	return code.end - code.start > ENDS_SIZE ? code : text;
}

/* What follows the prefix, or NULL. */
static const char *after(const char *name, const char *prefix)
{
	return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/*
 * The system's shared libraries go through libc. Those that a package keeps in a folder of its own,
 * as browsers do their sandboxes, are searched unless they are too large to read at every exec.
 */
static bool is_trusted(const char *name, size_t size)
{
	const char *path = after(name, "/usr") ?: name;
	const char *rest = after(path, "/lib/") ?: after(path, "/lib64/") ?: after(path, "/lib32/");
	const char *slash = rest ? strstr(rest, "/") : NULL;

	if (!rest)
		return after(name, "linux-") /* the vDSO */ || strstr(name, HOST_GLIBC_LOADER) ||
		       strstr(name, "/libcgprof-");
	if (!slash || size > PRIVATE_SIZE_LIMIT || strstr(rest, "/libcgprof-"))
		return true;

	const char *system = strstr(rest, "-linux-");

	return system && system < slash && !strstr(slash + 1, "/");
}

struct search {
	uintptr_t within; /* an address of the only object to be searched, or 0 */
	size_t count;
};

/* Of the objects that a search of all has passed. They stay first in the list. */
static size_t first_count;

static int search_object(struct dl_phdr_info *object, size_t size, void *context)
{
	struct search *search = context;
	const size_t index = search->count++;

	(void)size;
	if (index < __atomic_load_n(&first_count, __ATOMIC_RELAXED))
		return false;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		const uint8_t *start = (const uint8_t *)(object->dlpi_addr + segment->p_vaddr);
		const struct text text = { .start = start, .end = start + segment->p_filesz };

		if (segment->p_type != PT_LOAD ||
		    (segment->p_flags & (PF_R | PF_X)) != (PF_R | PF_X) ||
		    (search->within && !holds(text, search->within)) ||
		    (index && is_trusted(object->dlpi_name, segment->p_filesz)) ||
		    holds(text, (uintptr_t)NEXT(prctl)) ||
		    holds(text, (uintptr_t)NEXT(pthread_create)) ||
		    holds(text, (uintptr_t)search_object) ||
		    holds(text, (uintptr_t)cgprof_sampler_code))
			continue;

		const struct text code = segment->p_offset ? text : without_data(object, text);

		if (search_text(code, !index, segment->p_offset + (size_t)(code.start - start)))
			return true;
	}
	if (!search->within)
		__atomic_store_n(&first_count, search->count, __ATOMIC_RELAXED);
	return false;
}

static bool search_objects(uintptr_t within)
{
	return NEXT(dl_iterate_phdr)(search_object, &(struct search){ .within = within });
}

#else

static bool search_objects(uintptr_t within)
{
	(void)within;
	return HAS_SIGNAL;
}

#endif

bool own_calls_may_harm(void)
{
	return search_objects(0);
}

static void search_new_code(uintptr_t within)
{
	if (__atomic_load_n(&process.is_active, __ATOMIC_SEQ_CST) && !process.is_trusted &&
	    search_objects(within))
		process_withdraw(OBSTACLE_OWN_CALLS);
}

#ifdef FOR_HEAP
void cgprof_heap_search(uintptr_t within)
{
	search_new_code(within);
}
#endif

/*
 * With glibc, each library's start-up code calls this before any constructor, as it would for
 * gprof. A wrapper of dlopen would come too late, and would change where that looks for files.
 */
void before_constructors(void) __asm__("__gmon_start__");

EXPORTED void before_constructors(void)
{
	const uintptr_t caller = (uintptr_t)__builtin_return_address(0);

	search_new_code(caller);
#ifndef FOR_HEAP
	if (cgprof_heap_search)
		cgprof_heap_search(caller);
#endif
}

/*
 * musl has no such call, never unloads a library, and does not care who calls dlopen. Our symbol's
 * version keeps glibc's callers away from this, and the tail call serves any that name no version.
 */
EXPORTED void *dlopen(const char *path, int flags)
{
	if (process_has_glibc())
		return NEXT(dlopen)(path, flags);

	void *handle = NEXT(dlopen)(path, flags);

	if (handle)
		search_new_code(0);
	return handle;
}
