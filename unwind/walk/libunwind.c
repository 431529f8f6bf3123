#include "unwind/walk/libunwind.h"

#include "unwind/walk/walk.h"

#include <config.h>

#ifdef HAVE_LIBUNWIND

#include <dwarf.h>
#include <libunwind.h>

/* Exported for perf's sake, but declared in no installed header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *info, int needs_unwind_info, void *argument);

#define SPELLED_AS_IS(word) #word
#define SPELLED(macro) SPELLED_AS_IS(macro)

enum {
	EH_FRAME_HEADER_SIZE = 12, /* a version, three encodings, a pointer and a count */
	EH_FRAME_ENTRY_SIZE = 8,
	CACHED_ROWS = 4096, /* its default of 128 is too few for a compiler */
};

/* Where a file lies in memory, as libunwind reads its tables by run-time address. */
struct placement {
	const struct elf_file *file;
	uint64_t bias;
};

struct engine {
	struct walker *walker;
	struct image_store *images;
	unw_addr_space_t address_space;
	VECTOR(struct region) cached_for;    /* the space that libunwind's cache describes */
	VECTOR(struct placement) placements; /* of the files whose tables it has been given */

	const struct walk_subject *subject;
	const struct user_state *user;
	bool ran_out;
};

static const struct placement *place(struct engine *engine, uint64_t pc)
{
	const struct region *region = space_find(engine->subject->space, pc);
	struct binary *binary = region ? image_store_binary(engine->images, region->image) : NULL;
	uint64_t address;

	if (!binary ||
	    !elf_file_offset_to_address(binary_file(binary), region_offset(region, pc), &address))
		return NULL;
	vector_for_each(placement, &engine->placements)
		if (placement->file == binary_file(binary) && placement->bias == pc - address)
			return placement;
	vector_push(&engine->placements, (struct placement){ binary_file(binary), pc - address });
	return &vector_last(&engine->placements);
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int needs_unwind_info, void *argument)
{
	const struct placement *placement = place(argument, ip);

	if (!placement)
		return -UNW_ENOINFO;

	const struct elf_file *file = placement->file;
	const struct elf_segment *header = elf_file_segment(file, PT_GNU_EH_FRAME);

	if (!header)
		return -UNW_ENOINFO;

	struct cursor cursor = elf_file_at_offset(file, header->offset);
	const uint32_t encodings = cursor_u32(&cursor) >> 16;

	cursor_skip(&cursor, sizeof(uint32_t));

	const uint64_t count = cursor_u32(&cursor);
	const uint64_t address = header->address + placement->bias;
	unw_dyn_info_t table = {
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.start_ip = ip,
		.end_ip = ip + 1,
		.u.rti.segbase = (unw_word_t)address,
		.u.rti.table_data = (unw_word_t)(address + EH_FRAME_HEADER_SIZE),
		.u.rti.table_len = (unw_word_t)(count * EH_FRAME_ENTRY_SIZE / sizeof(unw_word_t)),
	};

	if (encodings != (DW_EH_PE_udata4 | (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 8))
		return -UNW_ENOINFO;
	return search_unwind_table(space, ip, &table, info, needs_unwind_info, argument);
}

static bool read_placed(const struct placement *placement, uint64_t address, unw_word_t *value)
{
	struct cursor cursor = elf_file_at_address(placement->file, address - placement->bias);
	const size_t size = MIN(cursor_left(&cursor), sizeof *value);

	*value = 0;
	cursor_copy(&cursor, value, size);
	return size != 0;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
		      void *argument)
{
	struct engine *engine = argument;
	const struct stack_view stack = user_stack_view(engine->user);

	(void)space;
	if (write)
		return -UNW_EINVAL;
	if (stack_view_holds(&stack, address, sizeof *value)) {
		*value = (unw_word_t)stack_view_word(&stack, address, sizeof *value);
		return 0;
	}
	vector_for_each(placement, &engine->placements)
		if (read_placed(placement, address, value))
			return 0;

	const struct placement *code = place(engine, address);

	if (code && read_placed(code, address, value))
		return 0;
	engine->ran_out |= address >= stack.address;
	return -UNW_EINVAL;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
		      void *argument)
{
	const struct engine *engine = argument;
	unsigned dwarf = (unsigned)number;

	(void)space;
#ifdef UNW_TARGET_X86
	/* Elsewhere libunwind's numbers are DWARF's. */
	static const uint8_t dwarf_numbers[] = { 0, 2, 1, 3, 6, 7, 5, 4, 8 };

	if (dwarf < ARRAY_COUNT(dwarf_numbers))
		dwarf = dwarf_numbers[dwarf];
#endif
	if (write || !registers_has(&engine->user->registers, dwarf))
		return -UNW_EBADREG;
	*value = (unw_word_t)engine->user->registers.value[dwarf];
	return 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *argument)
{
	(void)space, (void)info, (void)argument;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind fixes the signature
static int get_dyn_info_list_addr(unw_addr_space_t space, unw_word_t *address, void *argument)
{
	(void)space, (void)address, (void)argument;
	return -UNW_ENOINFO;
}

static void *engine_new(struct walker *walker, struct image_store *images)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dyn_info_list_addr,
		.access_mem = access_mem,
		.access_reg = access_reg,
	};
	struct engine *engine = xmalloc(sizeof *engine);

	*engine = (struct engine){ walker, images, unw_create_addr_space(&accessors, 0) };
	if (!engine->address_space)
		memory_exhausted();
	unw_set_caching_policy(engine->address_space, UNW_CACHE_GLOBAL);
	unw_set_cache_size(engine->address_space, CACHED_ROWS, 0);
	return engine;
}

static void engine_free(void *state)
{
	struct engine *engine = state;

	unw_destroy_addr_space(engine->address_space);
	vector_fini(&engine->cached_for);
	vector_fini(&engine->placements);
	free(engine);
}

/* libunwind caches by run-time address, which means something else in another space. */
static void follow_space(struct engine *engine, const struct space *space)
{
	bool is_same = engine->cached_for.count == space->regions.count;

	for (size_t i = 0; is_same && i < space->regions.count; i++) {
		const struct region *old = &engine->cached_for.items[i];
		const struct region *new = &space->regions.items[i];

		is_same = old->start == new->start && old->offset == new->offset &&
			  old->image == new->image;
	}
	if (is_same)
		return;
	unw_flush_cache(engine->address_space, 0, 0);
	engine->placements.count = 0;
	engine->cached_for.count = 0;
	vector_for_each(region, &space->regions)
		vector_push(&engine->cached_for, *region);
}

static bool is_host(const struct arch *arch)
{
	return arch == arch_by_name(SPELLED(UNW_TARGET));
}

/* Our own entries only name the frames, and say which follow a signal. */
static void engine_walk(void *state, const struct walk_subject *subject,
			const struct user_state *user, struct walk *walk)
{
	struct engine *engine = state;
	enum frame_method method = walk->last.method;
	bool is_return = user->pc_is_return;
	unw_cursor_t cursor;
	int stepped = 1;

	engine->subject = subject;
	engine->user = user;
	engine->ran_out = false;
	follow_space(engine, subject->space);
	walk->end = STACK_NO_RULE;
	if (!is_host(subject->arch) || unw_init_remote(&cursor, engine->address_space, engine)) {
		const frame_id frame = walker_leaf_frame(engine->walker, subject,
							 user->registers.value[subject->arch->pc]);

		vector_push(&walk->frames, (struct walk_frame){ .frame = frame });
		return;
	}
	while (stepped > 0 && walk->frames.count < WALK_DEPTH_LIMIT) {
		unw_word_t pc = 0;

		unw_get_reg(&cursor, UNW_REG_IP, &pc);

		struct rule_entry *entry =
			walker_look_up(engine->walker, subject, pc, is_return, false);

		if (!entry) {
			walk->end = STACK_BAD_ADDRESS;
			return;
		}

		const frame_id frame =
			rule_cache_intern_frame(&engine->walker->cache, entry, method);

		vector_push(&walk->frames, (struct walk_frame){ .frame = frame });
		if (entry->shape == SHAPE_SWITCH) {
			walk->end = STACK_SWITCHED;
			return;
		}
		method = FRAME_BY_TABLE;
		is_return = !(entry->flags & ENTRY_IS_TRAMPOLINE);
		stepped = unw_step(&cursor);
		/* libunwind also says 0 where it merely lost the trail. */
		if (entry->shape == SHAPE_ROOT && stepped <= 0) {
			walk->end = STACK_ROOT;
			return;
		}
	}
	walk->end = stepped > 0	      ? STACK_TOO_DEEP
		    : engine->ran_out ? STACK_DUMP_EXHAUSTED
				      : STACK_NO_RULE;
}

const struct walk_engine *libunwind_engine(struct error *error)
{
	static const struct walk_engine engine = { engine_new, engine_free, engine_walk };

	(void)error;
	return &engine;
}

#else

const struct walk_engine *libunwind_engine(struct error *error)
{
	error_fill(error, 0, "this build has no libunwind");
	error_fill_remedy(error, "install libunwind-dev or libunwind-devel and build again, "
				 "or use --unwinder builtin");
	return NULL;
}

#endif
