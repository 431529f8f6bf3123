#include "import/trace/addresses.h"

#include "base/sorted.h"
#include "libsample/kallsyms.h"

#include <inttypes.h>

enum {
	/* kallsyms gives no sizes, so code that it does not list would get a far name. */
	FUNCTION_SIZE_LIMIT = 256 * 1024,
	/* The tracer's hook comes first in a function, or just after its prologue. */
	HOOK_OFFSET_LIMIT = 64,
};

void addresses_fini(struct addresses *addresses)
{
	buffer_fini(&addresses->kallsyms);
	vector_fini(&addresses->lines);
	map_fini(&addresses->names);
}

static struct cursor text_from(const struct addresses *addresses, size_t position)
{
	struct cursor text = cursor_over(addresses->kallsyms.bytes, addresses->kallsyms.size);

	cursor_skip(&text, position);
	return text;
}

/* The kernel's own symbols come sorted, and those of modules, which are few, mostly lie above. */
static void sort_after(struct addresses *addresses, size_t sorted)
{
	struct address_line *lines = addresses->lines.items;
	uint64_t lowest = UINT64_MAX;

	for (size_t i = sorted; i < addresses->lines.count; i++)
		lowest = MIN(lowest, lines[i].address);
	while (sorted && lines[sorted - 1].address > lowest)
		sorted--;
	if (sorted < addresses->lines.count)
		sort_by_address(lines + sorted, addresses->lines.count - sorted, sizeof *lines);
}

/* Of aliases the kernel prints the first, so only that one is kept. */
static void make_index(struct addresses *addresses)
{
	struct cursor text = text_from(addresses, 0);
	struct kallsyms_line line;
	uint64_t latest = 0;
	size_t sorted = 0;

	for (size_t position = 0; kallsyms_next(&text, &line);) {
		if (kallsyms_is_function(&line) && line.address != latest) {
			sorted += sorted == addresses->lines.count && line.address > latest;
			latest = line.address;
			vector_push(&addresses->lines,
				    (struct address_line){ line.address, position });
		}
		position = addresses->kallsyms.size - cursor_left(&text);
	}
	sort_after(addresses, sorted);
	addresses->is_indexed = true;
}

static const struct address_line *find_line(struct addresses *addresses, uint64_t address,
					    uint64_t reach)
{
	if (!addresses->is_indexed)
		make_index(addresses);

	const struct address_line *lines = addresses->lines.items;
	const size_t count = sorted_count_through(&addresses->lines, address);

	return count && address - lines[count - 1].address <= reach ? &lines[count - 1] : NULL;
}

static char *make_name(struct addresses *addresses, uint64_t address)
{
	const struct address_line *found = find_line(addresses, address, FUNCTION_SIZE_LIMIT);
	struct cursor text = text_from(addresses, found ? found->position : 0);
	struct kallsyms_line line;

	if (!found || !kallsyms_next(&text, &line))
		return xasprintf("0x%" PRIx64, address);
	if (!line.module_length)
		return xstrndup(line.name, line.name_length);
	return xasprintf("%.*s %.*s", (int)line.name_length, line.name, (int)line.module_length,
			 line.module);
}

string_id addresses_name(struct addresses *addresses, struct string_set *strings, uint64_t address)
{
	string_id name = (string_id)map_get(&addresses->names, address);

	if (UNLIKELY(!name)) {
		AUTO_FREE char *text = make_name(addresses, address);

		name = string_set_intern(strings, text);
		map_set(&addresses->names, address, name);
	}
	return name;
}

bool addresses_is_entry(struct addresses *addresses, uint64_t address)
{
	return find_line(addresses, address, HOOK_OFFSET_LIMIT) != NULL;
}
