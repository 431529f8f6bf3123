#include "image/symbols/symbols.h"

#include "base/hash.h"
#include "base/sorted.h"
#include "base/text.h"

#include <ctype.h>

enum {
	/* How many entry points and their aliases may lie inside one function. */
	NESTING_LIMIT = 32
};

void symbols_fini(struct symbols *symbols)
{
	vector_fini(&symbols->all);
	vector_fini(&symbols->marks);
	string_set_fini(&symbols->made_names);
}

const char *symbols_keep_name(struct symbols *symbols, const char *name, size_t length)
{
	return string_set_text(&symbols->made_names,
			       string_set_intern_bytes(&symbols->made_names, name, length));
}

size_t symbol_stem_length(const char *symbol)
{
	static const char *const suffixes[] = { ".constprop.", ".isra.",	".part.",
						".cold",       ".lto_priv.",	".localalias",
						".llvm.",      ".specialized.", ".__uniq." };

	for (const char *at = symbol; (at = strpbrk(at, ".@")); at++) {
		if (*at == '@')
			return (size_t)(at - symbol);
		for (size_t i = 0; i < ARRAY_COUNT(suffixes); i++)
			if (text_starts_with(at, suffixes[i]) &&
			    !isalpha((unsigned char)at[strlen(suffixes[i])]))
				return (size_t)(at - symbol);
	}
	return strlen(symbol);
}

uint64_t symbol_hash_stem(const char *name)
{
	return hash_bytes(name, symbol_stem_length(name));
}

/* A weak name is as public as a global one: libc's puts is a weak alias of _IO_puts. */
static unsigned privacy(const struct symbol *symbol)
{
	return MAX(symbol->binding, SYMBOL_WEAK);
}

int symbol_compare_names(const struct symbol *left, const struct symbol *right)
{
	int order = COMPARE(left->is_unsized, right->is_unsized);

	if (!order)
		order = COMPARE(privacy(left), privacy(right));
	if (!order)
		order = COMPARE(strspn(left->name, "_"), strspn(right->name, "_"));
	if (!order)
		order = COMPARE(left->binding, right->binding);
	/* open is better known than open64; among private names, perf shows the longest. */
	if (!order)
		order = COMPARE(strlen(left->name), strlen(right->name)) *
			(left->binding < SYMBOL_LOCAL ? 1 : -1);
	return order ? order : strcmp(left->name, right->name);
}

static void put_best_first(struct symbol *aliases, const struct symbol *end)
{
	for (struct symbol *alias = aliases + 1; alias < end; alias++) {
		if (symbol_compare_names(alias, aliases) < 0) {
			const struct symbol worse = *aliases;

			*aliases = *alias;
			*alias = worse;
		}
	}
}

void symbols_sort(struct symbols *symbols)
{
	struct symbol *all = symbols->all.items;
	const size_t count = symbols->all.count;
	uint64_t sized_end = 0;
	size_t kept = 0;

	sorted_sort(&symbols->marks);
	sorted_sort(&symbols->all);
	for (size_t first = 0, next; first < count; first = next) {
		const uint64_t address = all[first].address;

		for (next = first + 1; next < count && all[next].address == address;)
			next++;
		put_best_first(&all[first], &all[next]);
		if (!all[first].is_unsized)
			sized_end = MAX(sized_end, address + all[first].size);
		else if (address < sized_end)
			continue; /* a label inside a function */
		for (size_t i = first; i < next; i++) {
			if (all[i].is_unsized && next < count)
				all[i].size =
					(uint32_t)MIN(all[i].size, all[next].address - address);
			all[kept++] = all[i];
		}
	}
	symbols->all.count = kept;
}

size_t symbols_index_from(const struct symbols *symbols, uint64_t address)
{
	return sorted_count_below(&symbols->all, address);
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	size_t index = sorted_count_through(&symbols->all, address);

	for (unsigned tried = 0; index && tried < NESTING_LIMIT; tried++) {
		const struct symbol *symbol = &symbols->all.items[--index];

		if (index && symbol[-1].address == symbol->address) {
			index = symbols_index_from(symbols, symbol->address);
			symbol = &symbols->all.items[index];
		}
		if (address - symbol->address < symbol->size)
			return symbol;
	}
	return NULL;
}

const struct code_mark *symbols_find_mark(const struct symbols *symbols, uint64_t address)
{
	const size_t count = sorted_count_through(&symbols->marks, address);

	return count ? &symbols->marks.items[count - 1] : NULL;
}
