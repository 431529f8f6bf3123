#include "image/symbols/unsized.h"

#include "arch/arch.h"

enum {
	FOLLOWED_SIZE_LIMIT = 64 * 1024,
	PADDING_LIMIT = 64,
};

enum byte_role {
	BYTE_UNREACHED,
	BYTE_REACHED,
	BYTE_CALLED, /* starts another function */
};

/* The code from a symbol up to its bound. Positions count from `start`. */
struct routine {
	const struct arch *arch;
	struct code code;
	uint64_t start;
	uint32_t size;
	bool is_thumb;
	bool is_partly_known; /* it jumps through a register, or cannot be decoded */
	uint8_t *roles;	      /* enum byte_role, by position */
	VECTOR(uint32_t) pending;
};

static bool decode(const struct routine *routine, uint32_t at, struct instruction *instruction)
{
	return routine->arch->decode(&routine->code, routine->start + at, routine->is_thumb,
				     instruction);
}

/* Whether no function can lie between two positions: each has a way out. */
static bool is_padding(const struct routine *routine, uint32_t at, uint32_t end)
{
	struct instruction next;

	if (end - at > PADDING_LIMIT)
		return false;
	for (; at < end && decode(routine, at, &next); at += next.length)
		if (next.flow != FLOW_NEXT && next.flow != FLOW_TRAP)
			return false;
	return true;
}

static void follow(struct routine *routine, uint32_t at)
{
	struct instruction next;

	while (at < routine->size && routine->roles[at] == BYTE_UNREACHED) {
		if (!decode(routine, at, &next)) {
			routine->is_partly_known = true;
			return;
		}
		const uint64_t target = next.target - routine->start;
		const bool stays = next.has_target && target < routine->size;
		const bool goes_on =
			next.conditional || next.flow == FLOW_NEXT || next.flow == FLOW_CALL;

		memset(routine->roles + at, BYTE_REACHED, MIN(next.length, routine->size - at));
		at += next.length;
		routine->is_partly_known |= next.flow == FLOW_JUMP && !next.has_target;
		/* i386 calls the next instruction to learn its own address. */
		if (stays && next.flow == FLOW_CALL && target > at)
			routine->roles[target] = BYTE_CALLED;
		/* A jump over nothing but padding is a tail call of the neighbour. */
		if (stays && next.flow == FLOW_JUMP &&
		    (goes_on || target < at || target % 16 ||
		     !is_padding(routine, at, (uint32_t)target)))
			vector_push(&routine->pending, (uint32_t)target);
		if (!goes_on)
			return;
	}
}

/* The size of the reached code that nothing but padding parts from the start. */
static uint32_t measure(struct routine *routine)
{
	uint32_t end = 0;

	vector_push(&routine->pending, 0);
	while (routine->pending.count)
		follow(routine, routine->pending.items[--routine->pending.count]);
	for (uint32_t at = 0; at < routine->size && routine->roles[at] != BYTE_CALLED; at++) {
		if (routine->roles[at] != BYTE_REACHED)
			continue;
		if (at > end && !is_padding(routine, end, at))
			break;
		end = at + 1;
	}
	return end;
}

static uint32_t size_by_code(const struct symbols *symbols, const struct symbol *symbol,
			     const struct elf_file *file, bool is_stripped)
{
	const struct code_mark *mark = symbols_find_mark(symbols, symbol->address);
	struct routine routine = {
		.arch = arch_by_id(file->arch),
		.code = elf_file_code_at(file, symbol->address),
		.start = symbol->address,
		.size = MIN(symbol->size, FOLLOWED_SIZE_LIMIT),
		.is_thumb = symbol->is_thumb || (mark && mark->kind == CODE_THUMB),
	};

	if (!routine.arch)
		return is_stripped ? 1 : symbol->size;
	routine.roles = xcalloc(routine.size, 1);
	const uint32_t size = measure(&routine);

	free(routine.roles);
	vector_fini(&routine.pending);
	return routine.is_partly_known && !is_stripped ? symbol->size : MAX(size, 1);
}

void symbols_measure_unsized(struct symbols *symbols, const struct elf_file *file,
			     struct extents *extents, bool is_stripped)
{
	vector_for_each(symbol, &symbols->all) {
		struct function_bounds entry;

		if (!symbol->is_unsized)
			continue;
		if (symbol > symbols->all.items && symbol[-1].address == symbol->address) {
			symbol->size = symbol[-1].size;
		} else if (extents_find(extents, file, symbol->address, &entry) &&
			   entry.source == BOUNDS_FROM_EH_FRAME) {
			symbol->size = (uint32_t)MIN(symbol->size, entry.end - symbol->address);
		} else {
			const uint64_t next = extents_next_start(extents, file, symbol->address);

			symbol->size = (uint32_t)MIN(symbol->size, next - symbol->address);
			symbol->size = size_by_code(symbols, symbol, file, is_stripped);
		}
	}
}
