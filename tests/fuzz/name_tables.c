/* The names that come as text or records: kallsyms, perf maps, jitdump and mangled symbols. */
#include "image/jit/table.h"
#include "image/kernel/kallsyms_match.h"
#include "image/symbols/demangle.h"

static void read_kallsyms(struct cursor input)
{
	CLEANUP(kallsyms_queries_fini) kallsyms_queries queries = { 0 };

	for (uint64_t address = 0x1000; address < 0x2000; address += 0x280)
		vector_push(&queries, (struct kallsyms_query){ .address = address });
	kallsyms_match(input, &queries);
	kallsyms_conclude(&queries);
	vector_for_each(query, &queries)
		if (query->name.size &&
		    (query->address < query->start || query->address >= query->end))
			abort();
}

static void read_jit(struct cursor input, uint64_t (*parse)(struct jit_table *, struct cursor))
{
	CLEANUP(jit_table_fini) struct jit_table table = { 0 };

	for (uint64_t advance; cursor_left(&input) && (advance = parse(&table, input));)
		cursor_skip(&input, advance);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *symbol = xstrndup((const char *)data, size);
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	read_kallsyms(cursor_over(data, size));
	read_jit(cursor_over(data, size), jit_table_parse_map);
	read_jit(cursor_over(data, size), jit_table_parse_dump);
	demangle_append(&name, symbol, NAME_FULL);
	demangle_append(&name, symbol, NAME_SHORT);
	return 0;
}
