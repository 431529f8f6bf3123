#include "runtime/v8/code.h"

#include "runtime/v8/heap.h"
#include "runtime/v8/positions.h"
#include "runtime/v8/translation.h"

#include <stdlib.h>

enum {
	CODE_PAGE_LIMIT = 16, /* code that is larger than a page has one of its own size */
	SCAN_CHUNK_SIZE = 4096,
	CODE_ALIGNMENT = 16,
	CODE_KIND_MASK = 15,
	CODE_INSTRUCTIONS = 32,
	INSTRUCTIONS_CODE = 8,
	WRAPPER_SHARED = 8,
	REGEXP_KIND = 3,

	/* Elements of DeoptimizationData. All but the first move with the version. */
	DEOPT_TRANSLATIONS = 0,
	DEOPT_LITERALS = 2,
	DEOPT_OPTIMIZATION = 5,
	DEOPT_SHARED = 6,
	DEOPT_INLININGS = 7,
	DEOPT_EXITS = 8,
	DEOPT_EAGER_COUNT = 9,
	DEOPT_LAZY_COUNT = 10,
	DEOPT_ENTRIES = 11,
	ENTRY_TRANSLATION = 1,
	ENTRY_PC = 2,
	ENTRY_LENGTH = 3,

	FUNCTION_LIMIT = 1024,
	CALL_LIMIT = 64 * 1024,
	SITE_LIMIT = 1024 * 1024,
	TRANSLATED_LIMIT = 4 * 1024 * 1024, /* instructions, for one code */

	SAFEPOINTS_DATA = 16,
};

/* One code that is being read. */
struct reading {
	struct v8_code *code;
	struct v8_memory *memory;
	struct v8_scripts *scripts;
	const struct v8_code_objects *objects;
	uint64_t deopt;
};

static uint64_t deopt_element(struct v8_memory *memory, uint64_t deopt, uint64_t index)
{
	return v8_element(memory, deopt, index + memory->layout->version->deopt_shift);
}

static uint32_t deopt_integer(const struct reading *reading, uint64_t index)
{
	return (uint32_t)v8_integer(deopt_element(reading->memory, reading->deopt, index));
}

static uint64_t code_data(struct v8_memory *memory, uint64_t code)
{
	return v8_field(memory, code, memory->layout->version->code_data);
}

/* The Code that describes the instructions after a header, or 0. Once it was the header itself. */
static uint64_t code_of_header(struct v8_memory *memory, uint64_t header)
{
	if (memory->layout->constants[V8_TYPE_INSTRUCTIONS] < 0)
		return v8_has_type(memory, header, V8_TYPE_CODE) ? header : 0;
	if (!v8_has_type(memory, header, V8_TYPE_INSTRUCTIONS))
		return 0;

	const uint64_t code = v8_field(memory, header, INSTRUCTIONS_CODE);

	return v8_has_type(memory, code, V8_TYPE_CODE) &&
			       v8_field(memory, code, CODE_INSTRUCTIONS) == header
		       ? code
		       : 0;
}

static bool may_be_map(uint64_t word)
{
	return word % V8_WORD == 1 && word >> 48 == 0 && word >= V8_PAGE_SIZE;
}

/* The nearest header before pc, since code covers whatever was in its place earlier. */
static uint64_t find_header(struct v8_memory *memory, uint64_t page, uint64_t pc)
{
	CLEANUP(buffer_fini) struct buffer chunk = { 0 };

	for (uint64_t end = pc - pc % CODE_ALIGNMENT; end > page;) {
		const uint64_t start = (end - 1) - (end - 1) % SCAN_CHUNK_SIZE;
		const struct cursor bytes = v8_read(memory, start, end - start, &chunk);

		if (bytes.failed)
			return 0;
		while (end > start) {
			struct cursor word = bytes;

			end -= CODE_ALIGNMENT;
			cursor_skip(&word, end - start);
			if (may_be_map(cursor_u64(&word)) && code_of_header(memory, end + 1))
				return end + 1;
		}
	}
	return 0;
}

static uint64_t find_page(struct v8_memory *memory, uint64_t heap, uint64_t pc)
{
	uint64_t page = pc - pc % V8_PAGE_SIZE;

	for (unsigned i = 0; i < CODE_PAGE_LIMIT; i++, page -= V8_PAGE_SIZE)
		if (v8_heap_of(memory, page) == heap)
			return page;
	return 0;
}

/* The kinds end with baseline code, then Maglev's, then TurboFan's. */
static enum v8_tier tier_of(struct v8_memory *memory, uint64_t code)
{
	const uint64_t flags = v8_address(code) + memory->layout->version->code_flags;
	const uint32_t kind = v8_number(memory, flags, 1) & CODE_KIND_MASK;
	const uint32_t above = kind - v8_constant(memory, V8_BASELINE_KIND);

	if (above <= V8_TIER_TURBOFAN - V8_TIER_BASELINE)
		return V8_TIER_BASELINE + above;
	return kind == REGEXP_KIND ? V8_TIER_REGEXP : V8_TIER_STUB;
}

bool v8_code_find(struct v8_memory *memory, uint64_t heap, uint64_t pc, struct v8_code_key *key,
		  struct v8_code_objects *objects)
{
	const uint64_t page = find_page(memory, heap, pc);
	const uint64_t header = page ? find_header(memory, page, pc) : 0;
	const uint64_t code = code_of_header(memory, header);

	if (!code)
		return false;
	*objects = (struct v8_code_objects){ .code = code };
	*key = (struct v8_code_key){
		.start = v8_address(header) + v8_constant(memory, V8_INSTRUCTIONS_START),
		.size = (uint32_t)v8_number(memory,
					    v8_address(code) + memory->layout->version->code_size,
					    sizeof key->size),
		.tier = tier_of(memory, code),
	};

	const uint64_t data = code_data(memory, code);

	if (key->tier == V8_TIER_BASELINE) {
		objects->bytecode = v8_unwrap_bytecode(memory, data);
	} else if (key->tier == V8_TIER_MAGLEV || key->tier == V8_TIER_TURBOFAN) {
		key->optimization = v8_integer(deopt_element(memory, data, DEOPT_OPTIMIZATION));
		objects->shared = deopt_element(memory, data, DEOPT_SHARED);
		if (v8_has_type(memory, objects->shared, V8_TYPE_SHARED_WRAPPER))
			objects->shared = v8_field(memory, objects->shared, WRAPPER_SHARED);
	}
	return pc - key->start < key->size && key->size <= CODE_PAGE_LIMIT * V8_PAGE_SIZE;
}

bool v8_code_of_bytecode(struct v8_memory *memory, uint64_t bytecode, struct v8_code_key *key,
			 struct v8_code_objects *objects)
{
	*objects = (struct v8_code_objects){ .bytecode = bytecode };
	*key = (struct v8_code_key){
		.start = v8_address(bytecode) + v8_constant(memory, V8_BYTECODE_DATA),
		.size = v8_length(memory, bytecode),
		.tier = V8_TIER_BYTECODE,
	};
	return key->size && v8_has_type(memory, bytecode, V8_TYPE_BYTECODE);
}

static bool add_function(const struct reading *reading, uint64_t shared)
{
	struct v8_function function;

	if (reading->code->functions.count == FUNCTION_LIMIT ||
	    !v8_function_read(reading->memory, reading->scripts, shared, &function))
		return false;
	vector_push(&reading->code->functions, function);
	return true;
}

static struct v8_site make_site(const struct v8_code *code, uint32_t function, int32_t character,
				uint32_t caller)
{
	return (struct v8_site){
		.function = function,
		.line = v8_script_line(code->functions.items[function].script, character),
		.caller = caller,
	};
}

/* Returns its index, which is the last one's if they are alike. */
static uint32_t add_site(struct v8_code *code, struct v8_site site)
{
	if (memcmp(&vector_last(&code->sites), &site, sizeof site) != 0)
		vector_push(&code->sites, site);
	return (uint32_t)code->sites.count - 1;
}

/* Inlining n is function n, called at site n. */
static struct v8_site site_at(const struct v8_code *code, const struct v8_position *position)
{
	return make_site(code, position->inlining, position->character,
			 position->inlining ? position->inlining + 1 : 0);
}

static bool add_ranges(struct v8_code *code, const v8_positions *positions)
{
	vector_for_each(position, positions) {
		if (position->inlining >= code->functions.count)
			return false;

		const uint32_t site = add_site(code, site_at(code, position));

		if (!code->ranges.count || vector_last(&code->ranges).site != site)
			vector_push(&code->ranges, (struct v8_range){ position->offset, site });
	}
	return true;
}

static bool read_unoptimized(const struct reading *reading)
{
	const struct v8_code_objects *objects = reading->objects;
	CLEANUP(vector_fini) v8_positions positions = { 0 };

	v8_positions_of_bytecode(reading->memory, objects->bytecode, &positions);
	if (objects->code)
		reading->code->prologue = v8_positions_to_baseline(
			reading->memory, objects->bytecode, objects->code, &positions);
	return add_ranges(reading->code, &positions);
}

static uint64_t literal(const struct reading *reading, uint32_t index)
{
	struct v8_memory *memory = reading->memory;

	return v8_element(memory, deopt_element(memory, reading->deopt, DEOPT_LITERALS), index);
}

static bool add_inlinings(const struct reading *reading)
{
	struct v8_memory *memory = reading->memory;
	struct v8_code *code = reading->code;
	CLEANUP(buffer_fini) struct buffer bytes = { 0 };
	struct cursor inlinings = v8_read_byte_array(
		memory, deopt_element(memory, reading->deopt, DEOPT_INLININGS), &bytes);

	while (cursor_left(&inlinings)) {
		const struct v8_position call = v8_position_decode(cursor_u64(&inlinings));
		const uint32_t index = (uint32_t)cursor_u64(&inlinings);

		if (call.inlining >= code->functions.count ||
		    !add_function(reading, index == UINT32_MAX ? reading->objects->shared
							       : literal(reading, index)))
			return false;
		vector_push(&code->sites, site_at(code, &call));
	}
	return !inlinings.failed;
}

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(((const struct v8_range *)left)->offset,
		       ((const struct v8_range *)right)->offset);
}

/* The last that starts at or before an offset, or NULL. */
static const struct v8_range *find_range(const v8_ranges *ranges, int64_t offset)
{
	size_t low = 0, high = ranges->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].offset <= offset + 1)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &ranges->items[low - 1] : NULL;
}

/* Once the code is given up, the call returns to an exit of its own instead. */
static void add_call(struct v8_code *code, uint32_t offset, uint32_t exit, uint32_t site)
{
	vector_push(&code->calls, (struct v8_range){ offset + 1, site });
	vector_push(&code->calls, (struct v8_range){ exit + 1, site });
}

static bool add_turbofan_calls(const struct reading *reading)
{
	struct v8_code *code = reading->code;
	const uint64_t first = deopt_integer(reading, DEOPT_EAGER_COUNT);
	const uint64_t count = deopt_integer(reading, DEOPT_LAZY_COUNT);
	const uint32_t exit_size = reading->memory->sample->arch->v8_exit_size;

	if (count > CALL_LIMIT)
		return false;
	for (uint64_t i = first; i < first + count; i++) {
		const uint32_t pc =
			deopt_integer(reading, DEOPT_ENTRIES + i * ENTRY_LENGTH + ENTRY_PC);
		const struct v8_range *range = find_range(&code->ranges, (int64_t)pc - 1);

		add_call(code, pc, code->exits + (uint32_t)i * exit_size, range ? range->site : 0);
	}
	return true;
}

/* Slow paths that have no positions follow the last one, so that holds only for known calls. */
static bool read_turbofan(const struct reading *reading)
{
	struct v8_memory *memory = reading->memory;
	struct v8_code *code = reading->code;
	CLEANUP(vector_fini) v8_positions positions = { 0 };

	v8_positions_read(
		memory,
		v8_field(memory, reading->objects->code, memory->layout->version->code_positions),
		&positions);
	if (!add_inlinings(reading) || !add_ranges(code, &positions) ||
	    !add_turbofan_calls(reading))
		return false;
	if (positions.count)
		vector_push(&code->ranges, (struct v8_range){ vector_last(&positions).offset, 0 });
	return true;
}

/* What is needed to find the sites of Maglev's calls and checks. */
struct translator {
	struct buffer bytes;
	struct cursor translations;
	size_t allowance;
	v8_translated_frames frames;
	struct map functions;		/* by SharedFunctionInfo: the index plus 1 */
	VECTOR(v8_positions) positions; /* by function */
	struct map sites; /* by caller, function and bytecode, so that equal ones are one */
	v8_ranges points; /* the offsets that are described */
};

static void translator_fini(struct translator *translator)
{
	buffer_fini(&translator->bytes);
	vector_fini(&translator->frames);
	map_fini(&translator->functions);
	map_fini(&translator->sites);
	vector_fini(&translator->points);
	vector_for_each(positions, &translator->positions)
		vector_fini(positions);
	vector_fini(&translator->positions);
}

static void add_bytecode(const struct reading *reading, struct translator *translator,
			 uint64_t shared)
{
	vector_push(&translator->positions, (v8_positions){ 0 });
	v8_positions_of_bytecode(reading->memory, v8_function_bytecode(reading->memory, shared),
				 &vector_last(&translator->positions));
	map_set(&translator->functions, v8_address(shared), translator->positions.count);
}

static uint32_t find_site(struct v8_code *code, struct translator *translator, uint32_t function,
			  int32_t bytecode, uint32_t caller)
{
	const uint64_t key =
		((uint64_t)caller * FUNCTION_LIMIT + function) << 32 | (uint32_t)bytecode;

	if (!map_get(&translator->sites, key)) {
		const int32_t character =
			v8_positions_find(&translator->positions.items[function], bytecode);

		map_set(&translator->sites, key, code->sites.count);
		vector_push(&code->sites, make_site(code, function, character, caller));
	}
	return (uint32_t)map_get(&translator->sites, key);
}

static bool translate(const struct reading *reading, struct translator *translator, uint64_t entry,
		      uint32_t *site)
{
	const uint32_t index =
		deopt_integer(reading, DEOPT_ENTRIES + entry * ENTRY_LENGTH + ENTRY_TRANSLATION);
	uint32_t caller = 0;

	if (!v8_translation_read(reading->memory->layout->version->maglev, translator->translations,
				 index, &translator->allowance, &translator->frames))
		return false;
	vector_for_each(frame, &translator->frames) {
		const uint64_t shared = literal(reading, frame->literal);

		if (!map_get(&translator->functions, v8_address(shared))) {
			if (!add_function(reading, shared))
				return false;
			add_bytecode(reading, translator, shared);
		}

		const uint32_t function =
			(uint32_t)map_get(&translator->functions, v8_address(shared)) - 1;

		if ((!caller && function) || reading->code->sites.count >= SITE_LIMIT)
			return false;
		*site = find_site(reading->code, translator, function, frame->bytecode_offset,
				  caller);
		caller = *site + 1;
	}
	return true;
}

static void add_point(struct translator *translator, uint32_t offset, uint32_t site)
{
	vector_push(&translator->points, (struct v8_range){ offset + 1, site });
}

static uint32_t read_packed(struct cursor *bytes, unsigned size)
{
	uint32_t value = 0;

	for (unsigned i = 0; i < size; i++)
		value |= (uint32_t)cursor_u8(bytes) << 8 * (i % sizeof value);
	return value;
}

/* Its table of safepoints follows the instructions, and gives the sizes of its own fields. */
static bool add_maglev_calls(const struct reading *reading, struct translator *translator)
{
	struct v8_memory *memory = reading->memory;
	const uint64_t table = reading->code->key.start + reading->code->key.size;
	const uint64_t header = table + memory->layout->version->safepoint_count;
	const uint64_t count = v8_number(memory, header, sizeof(uint32_t));
	const uint64_t format = v8_number(memory, header + sizeof(uint32_t), sizeof(uint32_t));
	const unsigned rest_size = 1 + (format >> 1 & 7), pc_size = format >> 4 & 7;
	const unsigned index_size = format >> 7 & 7;
	CLEANUP(buffer_fini) struct buffer bytes = { 0 };

	if (!(format & 1))
		return true;

	struct cursor entries = v8_read(memory, table + SAFEPOINTS_DATA,
					count * (2 * pc_size + index_size + rest_size), &bytes);

	while (count <= CALL_LIMIT && cursor_left(&entries)) {
		const uint32_t pc = read_packed(&entries, pc_size);
		const uint32_t entry = read_packed(&entries, index_size);
		const uint32_t exit = read_packed(&entries, pc_size);
		uint32_t site = 0;

		cursor_skip(&entries, rest_size);
		if (!entry)
			continue;
		if (!translate(reading, translator, entry - 1, &site))
			return false;
		add_call(reading->code, pc, exit - 1, site);
		add_point(translator, pc, site);
	}
	return count <= CALL_LIMIT && !entries.failed;
}

/* A check that fails jumps to an exit of its own. A return ends what the points describe. */
static void add_maglev_checks(const struct reading *reading, struct translator *translator)
{
	const struct arch *arch = reading->memory->sample->arch;
	const struct v8_code *code = reading->code;
	const uint64_t count = deopt_integer(reading, DEOPT_EAGER_COUNT);
	CLEANUP(buffer_fini) struct buffer buffer = { 0 };
	const struct cursor bytes = v8_read(reading->memory, code->key.start,
					    MIN(code->exits, code->key.size), &buffer);
	const struct code body = { bytes.at, cursor_left(&bytes), code->key.start };
	struct instruction instruction;

	for (uint32_t at = 0; at < body.size && translator->points.count < CALL_LIMIT;
	     at += instruction.length) {
		if (!arch->decode(&body, body.address + at, false, &instruction))
			instruction = (struct instruction){ .length = arch->instruction_alignment };

		const uint64_t entry =
			(instruction.target - body.address - code->exits) / arch->v8_exit_size;
		uint32_t site;

		if (instruction.flow == FLOW_RETURN)
			add_point(translator, at, 0);
		else if (instruction.has_target && entry < count)
			add_point(translator, at,
				  translate(reading, translator, entry, &site) ? site : 0);
	}
}

/* The innermost call that both are inside. It has a line if they agree on that too. */
static uint32_t common_site(struct v8_code *code, uint32_t left, uint32_t right)
{
	/* A caller's site comes before those that are inlined into it. */
	for (;;) {
		const struct v8_site one = code->sites.items[left],
				     other = code->sites.items[right];

		if (one.caller == other.caller && one.function == other.function)
			return one.line == other.line
				       ? left
				       : add_site(code, (struct v8_site){ .function = one.function,
									  .caller = one.caller });
		if (one.caller >= other.caller)
			left = one.caller - 1;
		if (other.caller >= one.caller)
			right = other.caller - 1;
	}
}

/* Inlined code lies in one piece, so what is between two points in one call belongs to that. */
static bool read_maglev(const struct reading *reading)
{
	struct v8_memory *memory = reading->memory;
	CLEANUP(translator_fini) struct translator translator = { .allowance = TRANSLATED_LIMIT };
	const v8_ranges *points = &translator.points;

	if (!memory->layout->version->maglev)
		return true;
	translator.translations = v8_read_byte_array(
		memory, v8_element(memory, reading->deopt, DEOPT_TRANSLATIONS), &translator.bytes);
	add_bytecode(reading, &translator, reading->objects->shared);
	if (!add_maglev_calls(reading, &translator))
		return false;
	add_maglev_checks(reading, &translator);
	vector_sort(&translator.points, compare_ranges);
	for (size_t i = 0; i < points->count; i++) {
		const uint32_t site =
			common_site(reading->code, points->items[i].site,
				    i + 1 < points->count ? points->items[i + 1].site : 0);

		vector_push(&reading->code->ranges,
			    (struct v8_range){ points->items[i].offset, site });
	}
	return true;
}

bool v8_code_read(struct v8_code *code, struct v8_memory *memory, struct v8_scripts *scripts,
		  const struct v8_code_objects *objects)
{
	struct reading reading = { code, memory, scripts, objects };

	if (code->key.tier >= V8_TIER_REGEXP)
		return true;
	if (!add_function(&reading, objects->shared))
		return false;
	vector_push(&code->sites, (struct v8_site){ 0 });
	if (code->key.tier <= V8_TIER_BASELINE)
		return read_unoptimized(&reading);
	reading.deopt = code_data(memory, objects->code);
	code->exits = deopt_integer(&reading, DEOPT_EXITS);
	if (!(code->key.tier == V8_TIER_MAGLEV ? read_maglev(&reading) : read_turbofan(&reading)))
		return false;
	vector_sort(&code->calls, compare_ranges);
	return true;
}

void v8_code_fini(struct v8_code *code)
{
	vector_for_each(function, &code->functions)
		free(function->name);
	vector_fini(&code->functions);
	vector_fini(&code->sites);
	vector_fini(&code->ranges);
	vector_fini(&code->calls);
}

size_t v8_code_size(const struct v8_code *code)
{
	size_t size = sizeof *code + code->functions.capacity * sizeof *code->functions.items +
		      code->sites.capacity * sizeof *code->sites.items +
		      (code->ranges.capacity + code->calls.capacity) * sizeof *code->ranges.items;

	vector_for_each(function, &code->functions)
		size += strlen(function->name);
	return size;
}

uint32_t v8_code_site(const struct v8_code *code, int64_t offset, bool is_return)
{
	const struct v8_range *range = is_return ? find_range(&code->calls, offset) : NULL;

	if (!range || range->offset != offset + 1)
		range = find_range(&code->ranges, offset - is_return);
	return range ? range->site : 0;
}

static place_id place_at_depth(struct v8_code *code, struct jit_sample *sample, uint32_t index,
			       unsigned depth)
{
	struct v8_site *site = &code->sites.items[index];

	if (site->place || depth == INLINE_DEPTH_LIMIT)
		return site->place;

	const struct v8_function *function = &code->functions.items[site->function];
	const struct jit_function named = {
		.name = function->name,
		.file = function->script->file,
		.line = site->line,
		.first_line = function->first_line,
		.inlined_into = site->caller
					? place_at_depth(code, sample, site->caller - 1, depth + 1)
					: 0,
	};

	if (!site->caller || named.inlined_into)
		site->place = jit_place(sample, &named);
	return site->place;
}

place_id v8_code_place(struct v8_code *code, struct jit_sample *sample, uint32_t site)
{
	return place_at_depth(code, sample, site, 0);
}
