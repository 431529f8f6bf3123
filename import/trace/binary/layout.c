#include <config.h>

#include "import/trace/binary/layout.h"

#include "base/scan.h"
#include "base/text.h"
#include "import/trace/record.h"

#ifdef HAVE_TRACEEVENT
#include <traceevent/event-parse.h>
#endif

bool layout_read_id(struct cursor format, uint32_t *id)
{
	struct scan text = scan_of_cursor(format), name;
	uint64_t value;

	if (!scan_until(&text, "\nID: ", &name) || !scan_decimal(&text, &value) ||
	    value > UINT16_MAX)
		return false;
	*id = (uint32_t)value;
	return true;
}

#ifdef HAVE_TRACEEVENT

bool layout_is_supported(struct error *error)
{
	(void)error;
	return true;
}

static struct field_place find_place(struct tep_event *event, const char *name)
{
	const struct tep_format_field *field = tep_find_any_field(event, name);

	if (!field || field->offset < 0 || field->size < 0)
		return (struct field_place){ 0 };
	return (struct field_place){
		.offset = (uint32_t)field->offset,
		.size = (uint32_t)field->size,
		.is_signed = field->flags & TEP_FIELD_IS_SIGNED,
		.is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
		.is_relative = field->flags & TEP_FIELD_IS_RELATIVE,
	};
}

static void find_places(struct layout *layout, struct tep_event *event)
{
	static const struct schema_field no_fields[] = { { 0 } };
	struct field_place *place = layout->fields;

	layout->flags = find_place(event, "common_flags");
	layout->tid = find_place(event, "common_pid");
	for (const struct schema_field *field = layout->schema.fields; field->name; field++) {
		*place = find_place(event, field->name);
		if (!place++->size && !field->optional) {
			layout->schema.kind = TRACE_OTHER;
			layout->schema.fields = no_fields;
			return;
		}
	}
}

static bool take_identifier(struct scan *text)
{
	const char *start = text->at;

	while (text_is_name_part(scan_peek(*text)))
		text->at++;
	return text->at > start;
}

/* "field:TYPE NAME[SIZE];", then the offset, the size and perhaps the sign. */
static bool is_plain_field(struct scan line)
{
	unsigned words = 0;
	uint64_t number;

	if (!scan_text(&line, "\tfield:"))
		return false;
	words += scan_text(&line, "__data_loc char[] ") || scan_text(&line, "__rel_loc char[] ");
	do {
		if (scan_is_digit(scan_peek(line)) || scan_starts_with(line, "__attribute__") ||
		    !take_identifier(&line))
			return false;
		words++;
	} while (scan_char(&line, ' '));
	if (words < 2 ||
	    (scan_char(&line, '[') && !(take_identifier(&line) && scan_char(&line, ']'))))
		return false;
	if (!scan_text(&line, ";\toffset:") || !scan_decimal(&line, &number) ||
	    !scan_text(&line, ";\tsize:") || !scan_decimal(&line, &number) ||
	    !scan_char(&line, ';'))
		return false;
	return scan_is_empty(line) ||
	       ((scan_text(&line, "\tsigned:0;") || scan_text(&line, "\tsigned:1;")) &&
		scan_is_empty(line));
}

/*
 * The library trusts its input, so it gets only the fields of plain types, which are
 * all that a schema can want. The print format is a C expression, and slow to parse.
 */
static void trim_format(struct scan format, struct buffer *text)
{
	struct scan line;

	buffer_append_text(text, "name: event\nID: 1\nformat:\n");
	while (scan_until(&format, "\n", &line) && !scan_starts_with(line, "print fmt:"))
		if (is_plain_field(line))
			buffer_append(text, line.at, scan_length(line) + 1);
	buffer_append_text(text, "\n\nprint fmt: \"\"\n");
}

bool layout_parse(struct layout *layout, struct cursor format, struct string_set *strings)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct scan rest = scan_of_cursor(format), name;
	struct tep_event *event = NULL;

	if (!scan_text(&rest, "name: ") || !scan_until(&rest, "\n", &name))
		return false;
	trim_format(rest, &text);

	struct tep_handle *library = tep_alloc();

	if (!library)
		memory_exhausted();
	tep_set_loglevel(TEP_LOG_NONE);

	const bool is_parsed =
		tep_parse_format(library, &event, buffer_text(&text), text.size, "any") == 0 &&
		event;

	if (is_parsed) {
		*layout = (struct layout){ schema_find(
			strings, scan_intern(name, strings, TRACE_NAME_LIMIT)) };
		find_places(layout, event);
	}
	tep_free(library);
	return is_parsed;
}

#else

bool layout_is_supported(struct error *error)
{
	error_fill(error, 0, "binary trace events need libtraceevent, which this build lacks");
	return error_remedy(error, "install libtraceevent-dev (libtraceevent-devel on Fedora) and "
				   "build again, or give the text that 'trace-cmd report' prints");
}

bool layout_parse(struct layout *layout, struct cursor format, struct string_set *strings)
{
	(void)layout, (void)format, (void)strings;
	return false;
}

#endif

static uint64_t read_number(struct cursor *field, const struct field_place *place)
{
	switch (place->size) {
	case sizeof(uint8_t):
		return cursor_u8(field);
	case sizeof(uint16_t):
		return cursor_u16(field);
	case sizeof(uint32_t):
		return place->is_signed ? (uint64_t)(int32_t)cursor_u32(field) : cursor_u32(field);
	case sizeof(uint64_t):
		return cursor_u64(field);
	default:
		return 0;
	}
}

/* Marks `record` as failed if the field lies outside it. */
static uint64_t read_number_at(struct cursor *record, const struct field_place *place)
{
	struct cursor field = *record;

	cursor_skip(&field, place->offset);

	const uint64_t value = read_number(&field, place);

	record->failed |= field.failed;
	return value;
}

static string_id read_text_at(struct cursor *record, const struct field_place *place,
			      struct string_set *strings)
{
	struct cursor field = *record;
	uint64_t offset = place->offset, size = place->size;

	if (place->is_dynamic) {
		const uint32_t packed = (uint32_t)read_number_at(record, place);

		offset = (packed & UINT16_MAX) + (place->is_relative ? offset + size : 0);
		size = packed >> 16;
	}
	cursor_skip(&field, offset);

	const char *text = (const char *)cursor_bytes(&field, size);

	record->failed |= field.failed;
	return text ? string_set_intern_bytes(strings, text, strnlen(text, (size_t)size)) : 0;
}

/* A 32-bit kernel's arguments take half the room, and it has only 32-bit programs. */
static unsigned read_argument_hints(struct cursor record, const struct field_place *place)
{
	unsigned hints = 0;

	if (place->size != SYSCALL_ARGUMENT_COUNT * sizeof(uint64_t))
		return 0;
	cursor_skip(&record, place->offset);
	for (size_t i = 0; i < SYSCALL_ARGUMENT_COUNT && !(hints & TRACE_HAS_64_BIT_VALUE); i++)
		hints |= schema_argument_hint(cursor_u64(&record));
	return hints;
}

bool layout_decode(const struct layout *layout, struct cursor record, struct string_set *strings,
		   struct addresses *addresses, struct trace_event *event, uint32_t *tid)
{
	const struct schema_field *fields = layout->schema.fields;
	const uint64_t flags = read_number_at(&record, &layout->flags);
	uint64_t values[SCHEMA_FIELD_LIMIT] = { 0 };

	*tid = (uint32_t)read_number_at(&record, &layout->tid);
	event->context = trace_context_of(flags);
	for (size_t i = 0; fields[i].name; i++) {
		if (fields[i].type == FIELD_TEXT || fields[i].type == FIELD_WORD)
			values[i] = read_text_at(&record, &layout->fields[i], strings);
		else if (fields[i].type == FIELD_ARGUMENTS)
			values[i] = read_argument_hints(record, &layout->fields[i]);
		else
			values[i] = read_number_at(&record, &layout->fields[i]);
		if (fields[i].type == FIELD_FUNCTION)
			values[i] = addresses_name(addresses, strings, values[i]);
	}
	schema_build(&layout->schema, values, event);
	return !record.failed;
}
