#include "libsample/symbol_times.h"

static bool has_exact_time(const struct stored_symbol *symbol)
{
	return symbol->latest && symbol->earliest == symbol->latest;
}

static void narrow(struct timed_symbol *answer, uint64_t time, uint64_t edge)
{
	if (edge <= time)
		answer->from = MAX(answer->from, edge);
	else
		answer->until = MIN(answer->until, edge);
}

struct timed_symbol symbol_at_time(const struct catalog *catalog,
				   const symbol_index_list *candidates, uint64_t time)
{
	struct timed_symbol answer = { .until = UINT64_MAX };
	const struct stored_symbol *newest = NULL, *possible = NULL;
	bool has_exact = false, is_disputed = false;

	vector_for_each(index, candidates)
		has_exact |= has_exact_time(catalog_symbol(catalog, *index));
	vector_for_each(index, candidates) {
		const struct stored_symbol *symbol = catalog_symbol(catalog, *index);
		const uint64_t latest = symbol->latest ? symbol->latest : UINT64_MAX;

		/* A runtime that writes both a jitdump and a map says everything twice. */
		if (has_exact && symbol->name && !has_exact_time(symbol))
			continue;
		narrow(&answer, time, symbol->earliest);
		narrow(&answer, time, latest);
		if (latest <= time) {
			if (symbol->name && (!newest || symbol->latest >= newest->latest))
				newest = symbol;
		} else if (symbol->earliest <= time) {
			is_disputed |=
				!symbol->name || (possible && possible->name != symbol->name);
			possible = symbol;
		}
	}
	if (!is_disputed && (!newest || !possible || newest->name == possible->name))
		answer.symbol = newest ? newest : possible;
	return answer;
}
