/*
 * Reads the loader's symbol tables. A dlsym that fails would leave an error for the program to
 * find, and allocate its text from an allocator that may not be ready.
 */
#include "record/heap/library/heap.h"

#include <link.h>
#include <sys/mman.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
extern ElfW(Dyn) _DYNAMIC[]; /* NOLINT: only glibc declares it */

struct tables {
	ElfW(Sym) * symbols;
	const char *names;
	const uint32_t *hash, *gnu_hash;
};

/* glibc makes most of these entries addresses, and musl leaves them offsets. */
static struct tables find_tables(const ElfW(Dyn) * entry, uintptr_t base)
{
	struct tables tables = { 0 };

	for (; entry->d_tag != DT_NULL; entry++) {
		void *table = (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0));

		if (entry->d_tag == DT_SYMTAB)
			tables.symbols = table;
		else if (entry->d_tag == DT_STRTAB)
			tables.names = table;
		else if (entry->d_tag == DT_HASH)
			tables.hash = table;
		else if (entry->d_tag == DT_GNU_HASH)
			tables.gnu_hash = table;
	}
	return tables;
}

static bool defines(const struct tables *tables, uint32_t index, const char *name)
{
	const ElfW(Sym) *symbol = &tables->symbols[index];

	return symbol->st_shndx != SHN_UNDEF &&
	       strncmp(tables->names + symbol->st_name, name, SIZE_MAX) == 0;
}

/* Each of these two gives the symbol's index, or 0. */
static uint32_t find_by_gnu_hash(const struct tables *tables, const char *name)
{
	const uint32_t bucket_count = tables->gnu_hash[0], first = tables->gnu_hash[1];
	const uint32_t *buckets = tables->gnu_hash + 4 + tables->gnu_hash[2] * (POINTER_BITS / 32);
	const uint32_t *chain = buckets + bucket_count;
	uint32_t hash = 5381;

	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
		if (defines(tables, index, name))
			return index;
		if (chain[index - first] & 1)
			break;
	}
	return 0;
}

static uint32_t find_by_hash(const struct tables *tables, const char *name)
{
	const uint32_t bucket_count = tables->hash[0], *buckets = tables->hash + 2;
	uint32_t hash = 0, index;

	for (const char *at = name; *at; at++) {
		hash = (hash << 4) + (uint8_t)*at;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	index = bucket_count ? buckets[hash % bucket_count] : 0;
	while (index && !defines(tables, index, name))
		index = buckets[bucket_count + index];
	return index;
}

struct search {
	const char *name;
	bool is_past_ours;
};

static int search_object(struct dl_phdr_info *object, size_t size, void *context)
{
	struct search *search = context;
	struct tables tables = { 0 };

	(void)size;
	if (!search->is_past_ours) {
		search->is_past_ours = object->dlpi_addr == (uintptr_t)&__ehdr_start;
		return false;
	}
	for (size_t i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
			tables = find_tables((const ElfW(Dyn) *)(object->dlpi_addr +
								 object->dlpi_phdr[i].p_vaddr),
					     object->dlpi_addr);
	return tables.gnu_hash ? find_by_gnu_hash(&tables, search->name) != 0
			       : tables.hash && find_by_hash(&tables, search->name);
}

bool symbol_has_next(const char *name)
{
	return dl_iterate_phdr(search_object, &(struct search){ .name = name });
}

/* The tables lie in the first segment. */
bool symbols_set_writable(bool is_writable)
{
	const ElfW(Phdr) *segment =
		(const ElfW(Phdr) *)((uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);

	while (segment->p_type != PT_LOAD)
		segment++;
	return kernel_call(SYS_mprotect, &__ehdr_start, segment->p_memsz,
			   PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) |
				   (is_writable ? PROT_WRITE : 0)) == 0;
}

/* Loaders skip a symbol whose value is 0. */
void symbol_withdraw(const char *name)
{
	const struct tables tables = find_tables(_DYNAMIC, (uintptr_t)&__ehdr_start);

	if (tables.hash)
		tables.symbols[find_by_hash(&tables, name)].st_value = 0;
}
