#include "record/probes/repeats.h"

#include "arch/arch.h"

void repeats_fini(struct repeats *repeats)
{
	map_fini(&repeats->last_states);
	map_fini(&repeats->last_places);
	map_fini(&repeats->expected);
}

/* The second instruction, since x86's resume flag, left from the hit, hides the first. */
bool repeats_find_site(const struct subject *subject, struct probe_site *site)
{
	const struct elf_file *file = binary_file(subject->binary);
	const struct arch *arch = arch_by_id(file->arch);
	CLEANUP(vector_fini) site_list found = { 0 };
	struct instruction first;

	points_list_functions(subject->points, "runtime.asyncPreempt", &found);
	if (!found.count)
		points_list_functions(subject->points, "runtime.asyncPreempt.abi0", &found);
	if (!found.count || !arch)
		return false;
	*site = found.items[0];

	const struct code code = elf_file_code_at(file, site->address);

	if (!arch->decode(&code, site->address, false, &first))
		return false;
	site->address += first.length;
	site->file_offset += first.length;
	return true;
}

/* Of the registers that the forced call leaves as they were, and of where it was interrupted. */
static uint64_t hash_state(const struct user_state *user, uint64_t pc)
{
	const struct arch *arch = arch_by_id(user->arch);
	uint64_t hash = pc;

	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		if (registers_has(&user->registers, i) && i != arch->pc && i != arch->sp &&
		    i != arch->link)
			hash = hash_u64(hash) + user->registers.value[i];
	return hash | 1;
}

void repeats_note_preemption(struct repeats *repeats, const struct event *hit)
{
	const struct user_state *user = hit->sample.user;
	const struct arch *arch = arch_by_id(user->arch);
	struct cursor stack = cursor_over(user->dump, user->dump_size);

	cursor_skip(&stack, arch->word_size); /* what the first instruction pushed */

	const uint64_t interrupted = arch_entry_return_address(arch, &user->registers, stack);

	if (map_get(&repeats->last_states, hit->task.tid) == hash_state(user, interrupted))
		map_set(&repeats->expected, map_get(&repeats->last_places, hit->task.tid), true);
	map_set(&repeats->last_states, hit->task.tid, 0);
}

/* The goroutine may go on in another thread, but its stack does not move meanwhile. */
bool repeats_is_repeat(struct repeats *repeats, const struct event *hit)
{
	const struct user_state *user = hit->sample.user;
	const struct arch *arch = arch_by_id(user->arch);
	const uint64_t pc = user->registers.value[arch->pc];
	const uint64_t where[] = { hit->task.pid, pc, user->registers.value[arch->sp] };
	const uint64_t place = hash_bytes(where, sizeof where) | 1;
	const bool is_expected = map_get(&repeats->expected, place);

	map_set(&repeats->expected, place, 0);
	map_set(&repeats->last_states, hit->task.tid, hash_state(user, pc));
	map_set(&repeats->last_places, hit->task.tid, place);
	return is_expected;
}
