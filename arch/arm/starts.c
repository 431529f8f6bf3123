#include "arch/arm/starts.h"

enum {
	/* A function may test its arguments and leave early, before it saves anything. */
	LATE_PROLOGUE_LIMIT = 48,
	LOW_REGISTER_COUNT = 8,
};

struct start_scan {
	const struct program *program;
	const struct code *text;
	address_list *starts;
	address_list prologues;
	address_list pools;		       /* the words that are loaded as literals */
	uint32_t literals[LOW_REGISTER_COUNT]; /* what each was last loaded with from a pool */
};

static uint32_t word_at(const struct start_scan *scan, uint32_t address)
{
	struct cursor bytes = program_cursor(scan->program, address);

	return cursor_u32(&bytes);
}

static void add_start(struct start_scan *scan, uint32_t address)
{
	if (code_contains(scan->text, address))
		vector_push(scan->starts, address);
}

/* Only a pointer to Thumb code, being odd, can be told from one to a table or a label. */
static void add_pointer(struct start_scan *scan, uint32_t pointer)
{
	if (pointer & 1)
		add_start(scan, pointer - 1);
}

static void read_wide_thumb(struct start_scan *scan, uint32_t address, uint32_t first,
			    uint32_t second)
{
	if ((first == 0xe92d && (second & 0xe000) == 0x4000) ||
	    (first == 0xf84d && second == 0xed04))
		vector_push(&scan->prologues, address); /* push.w {..., lr} */
	if (first == 0xf8df)				/* ldr.w rN, [pc, #offset] */
		vector_push(&scan->pools, ((address + 4) & ~3u) + (second & 0xfff));
	if ((first & 0xf800) != 0xf000 || (second & 0xc000) != 0xc000) /* bl, blx */
		return;
	const uint32_t sign = first >> 10 & 1;
	const uint32_t distance = -sign << 24 | (~(second >> 13 ^ sign) & 1) << 23 |
				  (~(second >> 11 ^ sign) & 1) << 22 | (first & 0x3ff) << 12 |
				  (second & 0x7ff) << 1;

	add_start(scan, (second & 0x1000 ? address + 4 : (address + 4) & ~3u) + distance);
}

static void read_narrow_thumb(struct start_scan *scan, uint32_t address, uint32_t half)
{
	if (half >> 8 == 0xb5) { /* push {..., lr} */
		vector_push(&scan->prologues, address);
	} else if (half >> 11 == 0x09) { /* ldr rN, [pc, #offset] */
		const uint32_t literal = ((address + 4) & ~3u) + (half & 0xff) * 4;

		vector_push(&scan->pools, literal);
		scan->literals[half >> 8 & 7] = word_at(scan, literal);
	} else if ((half & 0xfff8) == 0x4478) { /* add rN, pc */
		add_pointer(scan, scan->literals[half & 7] + address + 4);
		scan->literals[half & 7] = 0;
	}
}

static void scan_as_thumb(struct start_scan *scan, struct cursor code)
{
	for (uint32_t address = (uint32_t)scan->text->address; cursor_left(&code); address += 2) {
		const uint16_t first = cursor_u16(&code);

		if (first < 0xe800) {
			read_narrow_thumb(scan, address, first);
			continue;
		}
		struct cursor rest = code;
		const uint16_t second = cursor_u16(&rest);

		/* The end of a pool may look like the first half of an instruction. */
		if (address % 4 == 2 && (second == 0xe92d || second >> 8 == 0xb5))
			continue;
		read_wide_thumb(scan, address, first, second);
		code = rest;
		address += 2;
	}
}

/* Most ARM instructions are unconditional, which a run of Thumb ones seldom seems to be. */
static bool looks_like_arm(uint32_t word)
{
	return word >> 28 == 0xe && (word >> 24 & 0xf) < 6;
}

static void scan_as_arm(struct start_scan *scan, struct cursor code)
{
	uint32_t address = (uint32_t)scan->text->address;

	for (uint32_t previous = 0, word; cursor_left(&code); previous = word, address += 4) {
		word = cursor_u32(&code);
		const uint32_t distance = (((word & 0xffffff) ^ 0x800000) - 0x800000) << 2;

		if (word >> 24 == 0xeb && looks_like_arm(previous)) /* bl */
			add_start(scan, address + 8 + distance);
		else if ((word & 0xffffe000) == 0xe92d4000 ||
			 word == 0xe52de004) /* push {..., lr} */
			vector_push(&scan->prologues, address);
	}
}

static void scan_data(struct start_scan *scan)
{
	vector_for_each(segment, &scan->program->segments) {
		struct cursor data = program_cursor(scan->program, segment->bytes.address);

		if (segment->is_writable)
			while (cursor_left(&data))
				add_pointer(scan, cursor_u32(&data));
	}
}

static bool is_in_pool(const struct start_scan *scan, uint64_t address)
{
	const size_t count = sorted_count_through(&scan->pools, address);

	return count && address - scan->pools.items[count - 1] < sizeof(uint32_t);
}

/* A prologue that lies far from every known start begins a function that is only jumped to. */
static void add_lone_prologues(struct start_scan *scan)
{
	address_list known = *scan->starts;
	size_t kept = 0;

	sorted_sort(&scan->pools);
	vector_for_each(prologue, &scan->prologues) {
		const size_t count = sorted_count_through(&known, *prologue);

		if (!is_in_pool(scan, *prologue) &&
		    (!count || *prologue - known.items[count - 1] > LATE_PROLOGUE_LIMIT))
			scan->prologues.items[kept++] = *prologue;
	}
	scan->prologues.count = kept;
	vector_for_each(prologue, &scan->prologues)
		vector_push(scan->starts, *prologue);
}

void arm_guess_starts(const struct program *program, address_list *starts)
{
	struct start_scan scan = { .program = program, .text = &program->text, .starts = starts };
	const struct cursor code = code_cursor(scan.text, scan.text->address);

	scan_as_thumb(&scan, code);
	scan_as_arm(&scan, code);
	scan_data(&scan);
	sorted_sort(starts);
	add_lone_prologues(&scan);
	sorted_sort(starts);
	vector_fini(&scan.prologues);
	vector_fini(&scan.pools);
}
