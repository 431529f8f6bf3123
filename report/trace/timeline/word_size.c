/*
 * Finds the 32-bit programs in a 64-bit kernel's trace, whose system calls are numbered by another
 * table. No event says which they are. But an argument beyond 32 bits proves a program 64-bit until
 * its next exec, and nearly every call of such a program has one in some register. The other
 * programs are judged by their addresses and by which table fits their numbers.
 */
#include "arch/arch.h"
#include "base/text.h"
#include "report/trace/timeline/syscall_names.h"

enum {
	EXEC_NUMBER_LIMIT = 512
};

static bool is_exec(const struct syscall_table *table, syscall_key key)
{
	const char *name = syscall_table_name(table, key - 1);

	return name && text_starts_with(name, "execve");
}

/* A text's architecture is known only at its end, so every table counts until then. */
static void find_exec_numbers(struct map *numbers)
{
	for (enum arch_id arch = ARCH_UNKNOWN + 1; arch < ARCH_COUNT; arch++) {
		CLEANUP(syscall_table_fini) struct syscall_table table;

		syscall_table_init(&table, arch);
		for (syscall_key key = 1; arch_sibling(arch) && key <= EXEC_NUMBER_LIMIT; key++)
			if (is_exec(&table, key))
				map_set(numbers, key,
					map_get(numbers, key) | arch_by_id(arch)->word_size);
	}
}

bool word_size_may_be_exec(struct timeline *timeline, syscall_key key, unsigned word_size)
{
	if (UNLIKELY(!timeline->exec_numbers.count))
		find_exec_numbers(&timeline->exec_numbers);
	return map_get(&timeline->exec_numbers, key & ~SYSCALL_IN_DOUBT) & word_size;
}

static void prove_64_bit(struct timeline *timeline, struct word_size_evidence *evidence)
{
	/* Unless a 32-bit exec came just before, the calls in doubt were this program's too. */
	if (evidence->last_success & SYSCALL_IN_DOUBT &&
	    word_size_may_be_exec(timeline, evidence->last_success, 4)) {
		evidence->had_unproven_program = true;
		evidence->had_32_bit_address |= evidence->has_32_bit_address;
	}
	evidence->is_64_bit = evidence->has_64_bit_program = true;
	evidence->has_32_bit_address = false;
	timeline->word_size = 8;
}

void word_size_see_entry(struct timeline *timeline, struct trace_thread *thread, unsigned hints)
{
	struct word_size_evidence *evidence = &thread->word_size;

	if (LIKELY(evidence->is_64_bit))
		return;
	if (hints & TRACE_HAS_64_BIT_VALUE)
		prove_64_bit(timeline, evidence);
	else
		evidence->has_32_bit_address |= hints & TRACE_HAS_32_BIT_ADDRESS;
}

/* A 64-bit program's first call, brk(0), may have no wide argument; but its result is one. */
void word_size_see_exit(struct timeline *timeline, struct trace_thread *thread, syscall_key key,
			uint64_t result)
{
	struct word_size_evidence *evidence = &thread->word_size;

	if (!evidence->is_64_bit) {
		if ((int64_t)result > UINT32_MAX)
			prove_64_bit(timeline, evidence);
		evidence->last_success = result ? 0 : key;
	} else if (!result && word_size_may_be_exec(timeline, key, 8)) {
		evidence->is_64_bit = false;
		evidence->possible_exec = key;
		evidence->last_success = 0;
	}
}

static bool has_other_word_size(const struct trace_thread *thread,
				const struct syscall_names *names,
				const struct syscall_table *other)
{
	const struct word_size_evidence *evidence = &thread->word_size;
	const bool ends_unproven =
		!evidence->is_64_bit &&
		(!evidence->has_64_bit_program || is_exec(&names->table, evidence->possible_exec));

	if (!ends_unproven && !evidence->had_unproven_program)
		return false;
	if (arch_by_id(names->arch)->word_size == 8 &&
	    (evidence->had_32_bit_address || (ends_unproven && evidence->has_32_bit_address)))
		return true;
	return syscall_names_fit(thread, other) > syscall_names_fit(thread, &names->table);
}

static syscall_key settle_key(syscall_key key, bool inverts)
{
	if (!key || key & SYSCALL_NAMED)
		return key;
	return inverts ? key ^ SYSCALL_IN_DOUBT : key & ~SYSCALL_IN_DOUBT;
}

static void merge_use(struct syscall_use *into, struct syscall_use *use)
{
	into->entries += use->entries;
	into->exits += use->exits;
	into->errors += use->errors;
	into->results += use->results;
	into->time += use->time;
	into->paired_time += use->paired_time;
	histogram_merge(&into->latency, &use->latency);
	histogram_fini(&use->latency);
}

/* Clears the doubts. With `inverts`, the calls that were not in doubt now are. */
static void settle_doubts(struct trace_thread *thread, bool inverts)
{
	CLEANUP(map_fini) struct map positions = { 0 };
	size_t count = 0;

	vector_for_each(use, &thread->syscalls) {
		use->key = settle_key(use->key, inverts);

		const uint64_t position = map_get(&positions, use->key);

		if (position) {
			merge_use(&thread->syscalls.items[position - 1], use);
		} else {
			thread->syscalls.items[count++] = *use;
			map_set(&positions, use->key, count);
		}
	}
	thread->syscalls.count = count;
	vector_for_each(span, &thread->syscall_spans)
		span->key = settle_key(span->key, inverts);
	vector_for_each(stretch, &thread->stretches)
		stretch->syscall = settle_key(stretch->syscall, inverts);
}

void word_size_finish(struct timeline *timeline)
{
	if (!timeline->syscall_counts[SYSCALLS_NUMBERED])
		return;

	CLEANUP(syscall_names_fini) struct syscall_names names;
	CLEANUP(syscall_table_fini) struct syscall_table other;

	syscall_names_init(&names, timeline);
	syscall_table_init(&other, arch_sibling(names.arch));

	/* A 32-bit kernel runs one kind of program. */
	const bool may_mix = !timeline->options->arch && names.arch &&
			     (names.is_guessed || arch_by_id(names.arch)->word_size == 8);
	/* --arch for 32-bit programs does not name the calls of a 64-bit one that came before. */
	const bool names_32_bit =
		timeline->options->arch && names.arch && arch_by_id(names.arch)->word_size == 4;

	vector_for_each(thread, &timeline->threads)
		if (may_mix && has_other_word_size(*thread, &names, &other))
			timeline->doubted_arch = arch_sibling(names.arch);
		else
			settle_doubts(*thread,
				      names_32_bit && (*thread)->word_size.has_64_bit_program);
}
