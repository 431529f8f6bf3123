/*
 * Finds code that installs a seccomp filter with a system call instruction of its own. No wrapper
 * would hear of that, and no later system call could safely ask, so the code is searched before it
 * runs: for the call's number, and from there for the instruction.
 */
#include "arch/host.h"
#include "record/preload/library/library.h"

#include <link.h>
#include <sys/prctl.h>

#ifdef HOST_READS_CODE

enum {
	STEP_LIMIT = 64, /* enough for an unoptimised wrapper with seven parameters */
	ARGUMENT_DISTANCE = 256,
};

struct text {
	const uint8_t *start, *end;
};

static bool is_system_call(struct text text, const uint8_t *at)
{
	uint32_t instruction = 0;

	if (text.end - at >= HOST_CALL_INSTRUCTION_SIZE)
		__builtin_memcpy(&instruction, at, HOST_CALL_INSTRUCTION_SIZE);
	return instruction == HOST_CALL_INSTRUCTION;
}

/*
 * The instruction that takes what was loaded just before `at`: a system call, or the call that
 * leads to one. Else NULL. It never comes back from a call, since the value is an argument of the
 * first.
 */
static const uint8_t *find_use(struct text text, const uint8_t *at)
{
	const uint8_t *first_call = NULL;

	for (int step = 0; step < STEP_LIMIT && at >= text.start && at < text.end; step++) {
		const struct instruction instruction = host_decode(at, text.end);

		if (is_system_call(text, at))
			return first_call ?: at;
		if (instruction.flow == FLOW_CALL && !first_call)
			first_call = at;
		if (instruction.flow == FLOW_NEXT || instruction.conditional)
			at += instruction.length;
		else if (instruction.has_target)
			at = (const uint8_t *)(uintptr_t)instruction.target;
		else
			break;
	}
	return NULL;
}

/* Inlined calls may share one load of their number, so for those any that is near counts. */
static bool asks_for_seccomp(struct text text, const uint8_t *prctl_call)
{
	const uint8_t *end = prctl_call + MIN(text.end - prctl_call, ARGUMENT_DISTANCE);

	for (const uint8_t *at = prctl_call - MIN(prctl_call - text.start, ARGUMENT_DISTANCE), *use;
	     (at = host_find_constant(at, end, PR_SET_SECCOMP));)
		if ((use = find_use(text, at)) && (use == prctl_call || is_system_call(text, use)))
			return true;
	return false;
}

static bool installs_filter(struct text text)
{
	for (const uint8_t *at = text.start; (at = host_find_constant(at, text.end, SYS_seccomp));)
		if (find_use(text, at))
			return true;
	for (const uint8_t *at = text.start, *use;
	     (at = host_find_constant(at, text.end, SYS_prctl));)
		if ((use = find_use(text, at)) && asks_for_seccomp(text, use))
			return true;
	return false;
}

static bool holds(struct text text, uintptr_t address)
{
	return address >= (uintptr_t)text.start && address < (uintptr_t)text.end;
}

static int search_object(struct dl_phdr_info *object, size_t size, void *context)
{
	size_t *count = context;
	const bool is_program = !(*count)++;

	(void)size;
	/* The system's libraries go through libc, and some are too large to read at every exec. */
	if (!is_program && (strncmp(object->dlpi_name, "/lib", strlen("/lib")) == 0 ||
			    strncmp(object->dlpi_name, "/usr/lib", strlen("/usr/lib")) == 0))
		return false;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		const uint8_t *start = (const uint8_t *)(object->dlpi_addr + segment->p_vaddr);
		const struct text text = { .start = start, .end = start + segment->p_filesz };

		if (segment->p_type == PT_LOAD &&
		    (segment->p_flags & (PF_R | PF_X)) == (PF_R | PF_X) &&
		    !holds(text, (uintptr_t)NEXT(prctl)) &&
		    !holds(text, (uintptr_t)search_object) && installs_filter(text))
			return true;
	}
	return false;
}

bool filters_may_come_unseen(void)
{
	size_t count = 0;

	return NEXT(dl_iterate_phdr)(search_object, &count);
}

#else

bool filters_may_come_unseen(void)
{
	return false;
}

#endif
