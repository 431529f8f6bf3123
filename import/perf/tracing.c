/* The "tracing data" of perf.data, of which only the tracepoints' formats matter here. */
#include "base/text.h"
#include "import/perf/description.h"
#include "libsample/facts.h"

static const char magic[] = "\027\010Dtracing";

static struct cursor take_file(struct cursor *bytes)
{
	return cursor_take(bytes, cursor_u64(bytes));
}

/* A format begins "name: sched_switch\nID: 316\n". */
static void add_format(struct description *description, const char *system, struct cursor file)
{
	static const char name_key[] = "name: ", id_key[] = "\nID: ";
	struct catalog *catalog = description->catalog;
	AUTO_FREE char *format = xstrndup((const char *)file.at, cursor_left(&file));
	const char *id = strstr(format, id_key);

	if (!id || !text_starts_with(format, name_key))
		return;

	const uint64_t config = strtoull(id + strlen(id_key), NULL, 10);
	const char *event = format + strlen(name_key);
	AUTO_FREE char *name = xasprintf("%.200s:%.*s", system, (int)strcspn(event, "\n"), event);

	map_set(&description->names_by_config, config, catalog_intern_text(catalog, name));
	map_set(&description->formats_by_config, config, catalog_intern_text(catalog, format));
}

static void read_system(struct description *description, const char *system, struct cursor *bytes)
{
	for (uint32_t count = cursor_u32(bytes); count && !bytes->failed; count--)
		add_format(description, system, take_file(bytes));
}

void description_read_tracing_data(struct description *description, struct cursor bytes)
{
	const uint8_t *start = cursor_bytes(&bytes, sizeof magic - 1);

	if (!start || memcmp(start, magic, sizeof magic - 1) != 0)
		return;
	cursor_string(&bytes); /* the version */
	bytes.big_endian = cursor_u8(&bytes);

	const uint8_t tool_word_size = cursor_u8(&bytes);

	event_queue_add_number(&description->notices, FACT_PAGE_SIZE, cursor_u32(&bytes));
	cursor_string(&bytes);

	/* perf notes its own word size. The kernel's shows in the header of its trace pages. */
	static const char long_commit[] = "commit;\toffset:8;\tsize:8";
	const struct cursor page = take_file(&bytes);
	const bool is_long = memmem(page.at, cursor_left(&page), long_commit, strlen(long_commit));

	event_queue_add_number(&description->notices, FACT_WORD_SIZE, is_long ? 8 : tool_word_size);
	cursor_string(&bytes);
	take_file(&bytes); /* the header of events */
	read_system(description, "ftrace", &bytes);
	for (uint32_t count = cursor_u32(&bytes); count && !bytes.failed; count--)
		read_system(description, cursor_string(&bytes), &bytes);
}
