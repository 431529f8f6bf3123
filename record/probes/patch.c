#include "record/probes/patch.h"

#include "record/probes/jump_targets.h"

enum {
	ROOM_PER_FUNCTION = 64,
	LARGEST_PAGE_SIZE = 64 * 1024,
	LOWEST_ADDRESS = 64 * 1024, /* the usual vm.mmap_min_addr */
	/* Beyond the gigabyte in which the kernel starts a heap, and below ASan's shadow memory. */
	HIGH_PLACE_END = 0x70000000,
};

void patch_plan_fini(struct patch_plan *plan)
{
	buffer_fini(&plan->trampolines.code);
	vector_fini(&plan->patches);
	vector_fini(&plan->trampolines.moves);
	vector_fini(&plan->looping);
}

static struct code code_of(const struct elf_file *file, const struct elf_section *section)
{
	const struct cursor bytes = elf_file_section_bytes(file, section);

	return (struct code){ bytes.at, cursor_left(&bytes), section->address };
}

/*
 * The trampolines lie just below the program. One at a fixed address leaves only 4 MB there, so
 * where jumps reach far enough, a large one has them above the start of its heap.
 */
static bool choose_place(struct patch_plan *plan, const struct elf_file *file, size_t count)
{
	const struct elf_segment *first = elf_file_segment(file, PT_LOAD);
	uint64_t size = PATCH_GATE_SIZE + (uint64_t)count * ROOM_PER_FUNCTION;

	if (!first || (file->type == ET_EXEC && first->address < 4 * LOWEST_ADDRESS))
		return false;

	const uint64_t below = file->type == ET_EXEC ? first->address - 2 * LOWEST_ADDRESS : size;
	const bool goes_above =
		size > below && arch_by_id(file->arch)->patcher->reach >= HIGH_PLACE_END;

	if (!goes_above)
		size = MIN(size, below);
	plan->trampolines.address = ((goes_above ? HIGH_PLACE_END : first->address) - size) /
				    LARGEST_PAGE_SIZE * LARGEST_PAGE_SIZE;
	plan->room = size;
	memset(buffer_reserve(&plan->trampolines.code, PATCH_GATE_SIZE), 0, PATCH_GATE_SIZE);
	plan->trampolines.code.size = PATCH_GATE_SIZE;
	return true;
}

static bool is_within_reach(const struct patch_plan *plan, const struct arch *arch,
			    uint64_t address)
{
	return MIN(address - plan->trampolines.address, plan->trampolines.address - address) <=
	       arch->patcher->reach;
}

/* Displaces the instructions from `address` through `last`, and any more that the jump needs. */
static bool add_patch(struct patch_plan *plan, struct patch_job *job, uint64_t address,
		      uint64_t last)
{
	const size_t size_before = plan->trampolines.code.size,
		     moves_before = plan->trampolines.moves.count;
	struct code_patch patch = { .address = address };
	struct patch_job trial = *job;

	trial.address = address;
	trial.last = last;
	if (!is_within_reach(plan, job->arch, last) ||
	    !job->arch->patcher->add_trampoline(&plan->trampolines, &trial, &patch) ||
	    plan->trampolines.code.size > plan->room) {
		plan->trampolines.code.size = size_before;
		plan->trampolines.moves.count = moves_before;
		return false;
	}
	*job = trial;
	vector_push(&plan->patches, patch);
	return true;
}

/* A jump to the entry, and the instructions before it, at any of which its patch may begin. */
struct loop_end {
	uint64_t starts[3];
};

typedef VECTOR(struct loop_end) loop_end_list;

/* True if the function has an indirect jump, which might lead into the patch of a loop. */
static bool find_loop_ends(const struct patch_job *job, loop_end_list *ends)
{
	struct loop_end recent = { 0 };
	struct instruction decoded;
	bool jumps_anywhere = false;

	for (uint64_t address = job->entry;
	     address < job->end && job->arch->decode(&job->code, address, false, &decoded);
	     address += decoded.length) {
		recent = (struct loop_end){ { address, recent.starts[0], recent.starts[1] } };
		if (decoded.flow == FLOW_JUMP && !decoded.has_target)
			jumps_anywhere = true;
		else if (decoded.flow == FLOW_JUMP && decoded.target == job->entry)
			vector_push(ends, recent);
	}
	return jumps_anywhere;
}

static bool patch_loop_end(struct patch_plan *plan, struct patch_job *job,
			   const struct loop_end *end)
{
	for (size_t i = 0; i < ARRAY_COUNT(end->starts); i++)
		if (end->starts[i] >= job->rest &&
		    add_patch(plan, job, end->starts[i], end->starts[0]))
			return true;
	return false;
}

static bool patch_loops(struct patch_plan *plan, struct patch_job *job)
{
	CLEANUP(vector_fini) loop_end_list ends = { 0 };
	const bool is_risky = find_loop_ends(job, &ends) && job->arch->patcher->read_reference;

	vector_for_each(end, &ends)
		if (end->starts[0] >= job->rest && (is_risky || !patch_loop_end(plan, job, end)))
			return false;
	return true;
}

static bool patch_function(struct patch_plan *plan, struct binary *binary,
			   const struct probe_site *function, struct patch_job job)
{
	const struct elf_file *file = binary_file(binary);
	const struct elf_section *section = elf_file_code_section(file, job.entry);
	const struct symbol *symbol = symbols_find(binary_symbols(binary), job.entry);

	if (!section || !symbol || symbol->address != job.entry)
		return false;
	job.code = code_of(file, section);
	job.end = symbol->address + symbol->size;
	if (!add_patch(plan, &job, job.entry, job.entry))
		return false;
	if (!patch_loops(plan, &job) || (map_get(job.entered, job.entry) & JUMP_TARGET_OF_SWITCH))
		vector_push(&plan->looping, *function);
	return true;
}

void patch_plan_make(struct patch_plan *plan, struct binary *binary, site_list *functions)
{
	const struct elf_file *file = binary_file(binary);
	const struct arch *arch = arch_by_id(file->arch);
	CLEANUP(map_fini) struct map entered = { 0 };
	size_t left = 0;

	/* Go runs on small stacks, and moves them by what it knows of each return address. */
	if (!arch || !arch->patcher || file->big_endian || elf_file_section(file, ".gopclntab") ||
	    !choose_place(plan, file, functions->count))
		return;
	if (arch->patcher->read_reference)
		jump_targets_find(binary, &entered);
	vector_for_each(function, functions)
		if (!patch_function(plan, binary, function,
				    (struct patch_job){ .arch = arch,
							.entered = &entered,
							.entry = function->address }))
			functions->items[left++] = *function;
	functions->count = left;
}
