#include "runtime/python/code.h"

#include "base/text.h"
#include "runtime/python/lines.h"
#include "runtime/python/methods.h"

enum {
	STRING_LENGTH_LIMIT = 4096, /* longer ones are shortened */
	FIRST_TABLE_READ = 256,
	TABLE_SIZE_LIMIT = 2 * 1024 * 1024,
	INSTRUCTION_SIZE = 2,
	REFERENCE_TAGS = 3, /* in a _PyStackRef, from 3.14 */

	/* In the first byte of PyASCIIObject.state. */
	STATE_KIND_SHIFT = 2,
	STATE_KIND_MASK = 7,
	STATE_IS_COMPACT = 1 << 5,
	STATE_IS_ASCII = 1 << 6,
};

void python_namer_fini(struct python_namer *namer)
{
	map_fini(&namer->texts);
	buffer_fini(&namer->scratch);
}

/* As UTF-8. Python keeps a path's undecodable bytes as U+DC80 to U+DCFF (PEP 383). */
static void append_character(struct buffer *text, uint32_t character)
{
	if (character >= 0xdc80 && character <= 0xdcff)
		buffer_append_byte(text, (uint8_t)character);
	else
		text_append_character(text, character);
}

static void append_characters(struct buffer *text, struct cursor units, unsigned unit_size)
{
	while (cursor_left(&units))
		append_character(text, unit_size == 1	? cursor_u8(&units)
				       : unit_size == 2 ? cursor_u16(&units)
							: cursor_u32(&units));
}

static bool copy_string(struct python_namer *namer, uint64_t string)
{
	const struct python_process *process = namer->process;
	const uint64_t length = python_word(process, string, PY_STRING_LENGTH);
	const uint8_t state = python_byte(process, string, PY_STRING_STATE);
	const unsigned unit_size = state >> STATE_KIND_SHIFT & STATE_KIND_MASK;
	const bool is_ascii = state & STATE_IS_ASCII;
	struct buffer *text = &namer->capture->text;

	if (!python_has_type(process, string, MEMO_STRING_TYPE, "str") ||
	    !(state & STATE_IS_COMPACT) || (unit_size != 1 && unit_size != 2 && unit_size != 4) ||
	    text->size > CAPTURE_TEXT_LIMIT)
		return false;

	const size_t size = (size_t)MIN(length, STRING_LENGTH_LIMIT) * unit_size;
	uint8_t *units = buffer_reserve(&namer->scratch, size + 1);
	const uint64_t data = python_address(process, string,
					     is_ascii ? PY_STRING_ASCII_DATA : PY_STRING_WIDE_DATA);

	/* Every string ends in a zero. */
	if (!snapshot_copy(process->memory, data, units, size) ||
	    !snapshot_copy(process->memory, data + length * unit_size, &units[size], 1) ||
	    units[size])
		return false;
	if (is_ascii && !memchr(units, 0, size))
		buffer_append(text, units, size);
	else
		append_characters(text, cursor_over(units, size), unit_size);

	/* In the catalog, an empty name means that none is known. */
	const char *ending = !length ? "<unnamed>" : length > STRING_LENGTH_LIMIT ? "..." : "";

	buffer_append(text, ending, strlen(ending) + 1);
	return true;
}

static bool read_string(struct python_namer *namer, uint64_t string, uint32_t *offset)
{
	const uint64_t known = map_get(&namer->texts, string);

	*offset = (uint32_t)(known ? known - 1 : namer->capture->text.size);
	if (!known && !copy_string(namer, string))
		return false;
	map_set(&namer->texts, string, (uint64_t)*offset + 1);
	return true;
}

/* A module's table can be long, so no more of it is read than is needed. */
static bool read_line(struct python_namer *namer, uint64_t code, uint64_t offset,
		      struct runtime_frame *frame)
{
	const struct python_process *process = namer->process;
	const uint64_t table = python_word(process, code, PY_CODE_LINES);
	const uint64_t size = python_word(process, table, PY_OBJECT_SIZE);

	if (!python_has_type(process, table, MEMO_BYTES_TYPE, "bytes"))
		return false;
	for (size_t wanted = FIRST_TABLE_READ; wanted <= TABLE_SIZE_LIMIT; wanted *= 2) {
		const size_t part = (size_t)MIN(wanted, size);
		uint8_t *bytes = buffer_reserve(&namer->scratch, part);

		if (!snapshot_copy(process->memory, python_address(process, table, PY_BYTES_DATA),
				   bytes, part))
			return false;
		if (python_lines_find(cursor_over(bytes, part), process->minor, frame->first_line,
				      offset, &frame->line) ||
		    (part == size && process->minor == 9))
			return true;
		if (part == size)
			break;
	}
	frame->line = 0;
	return true;
}

/* In bytes from the start of the code; negative before the first instruction has begun. */
static bool find_offset(const struct python_process *process, uint64_t code, uint64_t instruction,
			int64_t *offset)
{
	if (process->minor < 11) {
		*offset = (int64_t)(int32_t)instruction *
			  (process->minor == 9 ? 1 : INSTRUCTION_SIZE);
		return *offset >= -INSTRUCTION_SIZE;
	}
	*offset = (int64_t)(instruction - python_address(process, code, PY_CODE_INSTRUCTIONS));
	return *offset >= -INSTRUCTION_SIZE &&
	       *offset / INSTRUCTION_SIZE <= (int64_t)python_word(process, code, PY_OBJECT_SIZE);
}

/* From 3.13, _Py_InitCleanup lies under each specialised call of __init__. */
static bool is_trampoline(const struct python_process *process, uint64_t code)
{
	return !python_int(process, code, PY_CODE_FIRST_LINE) &&
	       python_word(process, code, PY_CODE_NAME) == python_word(process, code, PY_CODE_FILE);
}

/* Replaces the plain name, unless the other cannot be read or is not a longer form of it. */
static void qualify(struct python_namer *namer, uint64_t address, uint64_t code,
		    struct runtime_frame *frame)
{
	const uint64_t string = python_find_qualified_name(namer->process, address, code);
	uint32_t offset;

	if (string && read_string(namer, string, &offset)) {
		const char *name = runtime_capture_text(namer->capture, offset);
		const char *dot = strrchr(name, '.');

		if (dot &&
		    !strcmp(dot + 1, runtime_capture_text(namer->capture, frame->function)) &&
		    python_name_may_be_of(namer->process, name, code))
			frame->function = offset;
	}
	/* Another thread may have been changing the class. That leaves the frames in no doubt. */
	namer->process->memory->failed = false;
}

static bool name_frame(struct python_namer *namer, uint64_t code, uint64_t instruction,
		       struct runtime_frame *frame)
{
	const struct python_process *process = namer->process;
	int64_t offset;

	frame->line = frame->first_line = (uint32_t)python_int(process, code, PY_CODE_FIRST_LINE);
	return find_offset(process, code, instruction, &offset) &&
	       read_string(namer, python_word(process, code, PY_CODE_NAME), &frame->function) &&
	       read_string(namer, python_word(process, code, PY_CODE_FILE), &frame->file) &&
	       (offset < 0 || read_line(namer, code, (uint64_t)offset, frame));
}

bool python_namer_add_frame(struct python_namer *namer, uint64_t frame, uint32_t activation)
{
	const struct python_process *process = namer->process;
	struct runtime_capture *capture = namer->capture;
	const uint64_t code =
		python_word(process, frame, PY_FRAME_CODE) & ~(uint64_t)REFERENCE_TAGS;
	const uint64_t instruction =
		process->minor < 11 ? (uint32_t)python_int(process, frame, PY_FRAME_INSTRUCTION)
				    : python_word(process, frame, PY_FRAME_INSTRUCTION);
	struct recent_site *site = &namer->recent[hash_u64(code + instruction) % RECENT_SITE_COUNT];
	struct runtime_frame named;

	if (capture->frames.count == CAPTURE_FRAME_LIMIT ||
	    !python_has_type(process, code, MEMO_CODE_TYPE, "code"))
		return false;
	if (is_trampoline(process, code))
		return true;
	if (site->number && site->code == code && site->instruction == instruction)
		named = capture->frames.items[site->number - 1];
	else if (!name_frame(namer, code, instruction, &named) || process->memory->failed)
		return false;
	else if (process->minor < 11)
		qualify(namer, frame, code, &named);
	named.address = frame;
	named.activation = activation;
	vector_push(&capture->frames, named);
	*site = (struct recent_site){ .code = code,
				      .instruction = instruction,
				      .number = capture->frames.count };
	return true;
}
