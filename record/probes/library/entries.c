/* Applies cgrec's patches to the program, before any of it has run. */
#include "record/probes/library/library.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* In stubs.S: PATCH_GATE_SIZE bytes that jump to the stub from anywhere. */
extern const uint8_t count_gate[];

struct program {
	const ElfW(Phdr) * segments;
	size_t segment_count;
	uintptr_t bias;
};

static void copy_code(uintptr_t to, const uint8_t *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile uint8_t *)to)[i] = from[i];
	__builtin___clear_cache((char *)to, (char *)to + size);
}

static bool runs_subject(const struct count_subject *subject)
{
	struct stat status;

	return stat("/proc/self/exe", &status) == 0 && status.st_dev == subject->device &&
	       status.st_ino == subject->inode &&
	       (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec ==
		       subject->modified_ns;
}

static struct program find_program(void)
{
	struct program program = { (const ElfW(Phdr) *)getauxval(AT_PHDR), getauxval(AT_PHNUM), 0 };

	for (size_t i = 0; i < program.segment_count; i++)
		if (program.segments[i].p_type == PT_PHDR)
			program.bias = (uintptr_t)program.segments - program.segments[i].p_vaddr;
	return program;
}

/* Code stays executable throughout, so a policy that forbids this refuses before harm is done. */
static bool let_code_be_written(const struct program *program, bool writable)
{
	const uintptr_t page_mask = getauxval(AT_PAGESZ) - 1;

	for (size_t i = 0; i < program->segment_count; i++) {
		const ElfW(Phdr) *segment = &program->segments[i];
		const uintptr_t start = program->bias + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_X | PF_W)) == PF_X &&
		    mprotect((void *)(start & ~page_mask), (start & page_mask) + segment->p_memsz,
			     PROT_READ | PROT_EXEC | (writable ? PROT_WRITE : 0)) != 0)
			return false;
	}
	return true;
}

static bool place_trampolines(uintptr_t address, const uint8_t *code, size_t size)
{
	void *memory = mmap((void *)address, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory != (void *)address) {
		if (memory != MAP_FAILED)
			munmap(memory, size);
		return false;
	}
	copy_code(address, code, size);
	copy_code(address, count_gate, PATCH_GATE_SIZE);
	return mprotect(memory, size, PROT_READ | PROT_EXEC) == 0;
}

uintptr_t entries_patch(struct count_table *table)
{
	const struct count_subject *subject = &table->subject;
	const struct code_patch *patches = table->patches;
	const struct code_move *moves = (const struct code_move *)(patches + subject->patch_count);

	if (!runs_subject(subject))
		return 0;

	const struct program program = find_program();
	const uintptr_t trampolines = program.bias + (uintptr_t)subject->code_address;

	if (subject->patch_count) {
		if (!place_trampolines(trampolines, (const uint8_t *)(moves + subject->move_count),
				       subject->code_size) ||
		    !let_code_be_written(&program, true))
			return 0;
		for (uint32_t i = 0; i < subject->patch_count; i++)
			copy_code(program.bias + (uintptr_t)patches[i].address, patches[i].bytes,
				  patches[i].size);
		let_code_be_written(&program, false);
		faults_watch(trampolines, moves, subject->move_count);
	}
	__atomic_fetch_add(&table->subject_starts, 1, __ATOMIC_RELAXED);
	return trampolines;
}
