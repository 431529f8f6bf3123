#include "runtime/hotspot/code_cache.h"

#include "base/text.h"
#include "runtime/hotspot/jvm.h"

enum {
	FREE_SEGMENT = 0xff,
	HOP_LIMIT = 4096,
	BLOB_SIZE_LIMIT = 16 * 1024 * 1024,
	FRAME_WORDS_LIMIT = 128 * 1024,
	/* These bound the recorder's memory. */
	BLOB_COUNT_LIMIT = 64 * 1024,
	SITE_COUNT_LIMIT = 256 * 1024,
};

static const struct {
	const char *name;
	enum blob_kind kind;
} kinds[] = {
	{ "nmethod", BLOB_METHOD },
	{ "native nmethod", BLOB_NATIVE_METHOD },
	{ "vtable chunks", BLOB_DISPATCH },
	{ "InlineCacheBuffer", BLOB_DISPATCH },
	{ "I2C/C2I adapters", BLOB_ADAPTER },
	{ "MethodHandles adapters", BLOB_HANDLE_ENTRY },
	{ "DeoptimizationBlob", BLOB_DEOPTIMISER },
	{ "UncommonTrapBlob", BLOB_DEOPTIMISER },
};

bool code_cache_read_heaps(struct jvm *jvm)
{
	const uint64_t array = jvm_field(jvm, 0, VM_CODE_HEAPS);
	const uint64_t count = jvm_field(jvm, array, ARRAY_LENGTH);
	const uint64_t items = jvm_field(jvm, array, ARRAY_DATA);
	const uint64_t *offsets = jvm->layout.values;

	for (size_t i = 0; i < MIN(count, CODE_HEAP_LIMIT); i++) {
		const uint64_t heap = snapshot_word(jvm->sample->memory, items + i * HOTSPOT_WORD);
		const uint64_t memory = heap + offsets[CODE_HEAP_MEMORY];

		jvm->code.heaps[i] = (struct code_heap){
			.memory = { jvm_field(jvm, memory, SPACE_START),
				    jvm_field(jvm, memory, SPACE_END) },
			.segment_map =
				jvm_field(jvm, heap + offsets[CODE_HEAP_SEGMENT_MAP], SPACE_START),
			.segment_shift = jvm_field(jvm, heap, CODE_HEAP_SEGMENT_SHIFT) % 64,
		};
	}
	return count && !jvm->sample->memory->failed;
}

static void drop_blobs(struct code_cache *cache, size_t first, size_t end)
{
	struct blob **blobs = cache->blobs.items;
	const struct map_entry *entry;

	if (first == end)
		return;
	for (size_t i = first; i < end; i++) {
		for (size_t position = 0; (entry = map_next(&blobs[i]->sites, &position));)
			free(map_entry_pointer(entry));
		cache->site_count -= blobs[i]->sites.count;
		map_fini(&blobs[i]->sites);
		free(blobs[i]);
	}
	memmove(blobs + first, blobs + end, (cache->blobs.count - end) * sizeof(struct blob *));
	cache->blobs.count -= end - first;
}

void code_cache_clear(struct code_cache *cache)
{
	drop_blobs(cache, 0, cache->blobs.count);
}

static const struct code_heap *heap_at(const struct code_cache *cache, uint64_t address)
{
	for (size_t i = 0; i < CODE_HEAP_LIMIT; i++)
		if (span_contains(cache->heaps[i].memory, address))
			return &cache->heaps[i];
	return NULL;
}

bool code_cache_contains(const struct code_cache *cache, uint64_t address)
{
	return heap_at(cache, address);
}

/* Each segment has a byte, which says how far to go back toward the start of its block. */
static uint64_t locate_blob(const struct jvm *jvm, const struct code_heap *heap, uint64_t address)
{
	uint64_t segment = (address - heap->memory.start) >> heap->segment_shift;

	for (unsigned hops = 0; hops < HOP_LIMIT; hops++) {
		const uint64_t back =
			snapshot_number(jvm->sample->memory, heap->segment_map + segment, 1);
		const uint64_t block = heap->memory.start + (segment << heap->segment_shift);

		if (back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return jvm_field(jvm, block, BLOCK_IS_USED)
				       ? block + jvm->layout.values[SIZE_OF_BLOCK]
				       : 0;
		segment -= back;
	}
	return 0;
}

static void read_inline_tables(const struct jvm *jvm, struct blob_header *header)
{
	const uint64_t at = header->address;

	header->entry = jvm_field(jvm, at, NMETHOD_ENTRY);
	header->deopt_handlers[0] = jvm_field(jvm, at, NMETHOD_DEOPT);
	header->deopt_handlers[1] = jvm_field(jvm, at, NMETHOD_HANDLE_DEOPT);
	header->pc_descs = (struct span){ at + jvm_field(jvm, at, NMETHOD_PCS_OFFSET),
					  at + jvm_field(jvm, at, NMETHOD_DEPENDENCIES_OFFSET) };
	header->scopes =
		(struct span){ jvm_field(jvm, at, NMETHOD_SCOPES), header->pc_descs.start };
	header->metadata = (struct span){ at + jvm_field(jvm, at, NMETHOD_METADATA_OFFSET),
					  header->scopes.start };
}

/* Version 25 keeps them outside the code cache. */
static void read_separate_tables(const struct jvm *jvm, struct blob_header *header)
{
	const uint64_t at = header->address;
	const uint64_t fixed = jvm_field(jvm, at, NMETHOD_IMMUTABLE_DATA);
	const uint64_t changing = jvm_field(jvm, at, BLOB_MUTABLE_DATA);

	header->entry = header->code.start + jvm_field(jvm, at, NMETHOD_ENTRY_OFFSET);
	header->deopt_handlers[0] = at + jvm_field(jvm, at, NMETHOD_DEOPT_OFFSET);
	header->deopt_handlers[1] = at + jvm_field(jvm, at, NMETHOD_HANDLE_DEOPT_OFFSET);
	header->scopes = (struct span){ fixed + jvm_field(jvm, at, NMETHOD_SCOPES_OFFSET),
					fixed + jvm_field(jvm, at, NMETHOD_IMMUTABLE_SIZE) };
	header->pc_descs = (struct span){ fixed + jvm_field(jvm, at, NMETHOD_PCS_OFFSET),
					  header->scopes.start };
	header->metadata = (struct span){ changing + jvm_field(jvm, at, BLOB_RELOCATION_SIZE),
					  changing + jvm_field(jvm, at, BLOB_MUTABLE_SIZE) };
}

static void read_method_header(const struct jvm *jvm, struct blob_header *header)
{
	const uint64_t at = header->address;

	header->id = jvm_field(jvm, at, NMETHOD_ID);
	header->method = jvm_field(jvm, at, NMETHOD_METHOD);
	header->stubs = MIN(at + jvm_field(jvm, at, NMETHOD_STUB_OFFSET), header->code.end);
	header->original_pc = jvm_field(jvm, at, NMETHOD_ORIGINAL_PC);
	if (jvm->layout.widths[NMETHOD_IMMUTABLE_DATA])
		read_separate_tables(jvm, header);
	else
		read_inline_tables(jvm, header);
}

/* Fills all but the proof and the sites. */
static bool read_blob(const struct jvm *jvm, uint64_t address, struct blob *blob)
{
	const struct code_heap *heap = heap_at(&jvm->code, address);
	struct blob_header *header = &blob->header;

	jit_reread(jvm->sample);

	const uint64_t at = heap ? locate_blob(jvm, heap, address) : 0;

	if (!at)
		return false;

	const uint64_t frame_words = jvm_field(jvm, at, BLOB_FRAME_SIZE);

	*header = (struct blob_header){
		.address = at,
		.name = jvm_field(jvm, at, BLOB_NAME),
		.code = { jvm_field(jvm, at, BLOB_CODE)
				  ?: at + jvm_field(jvm, at, BLOB_CODE_OFFSET),
			  at + jvm_field(jvm, at, BLOB_DATA_OFFSET) },
		.frame_size = frame_words < FRAME_WORDS_LIMIT ? frame_words * HOTSPOT_WORD : 0,
		.has_oop_maps = jvm_field(jvm, at, BLOB_OOP_MAPS) != 0,
	};
	header->frame_complete = header->code.start + jvm_field(jvm, at, BLOB_FRAME_COMPLETE);
	hotspot_read_text(jvm->sample->memory, header->name, blob->name, sizeof blob->name);
	blob->kind = BLOB_STUB;
	for (size_t i = 0; i < ARRAY_COUNT(kinds); i++)
		if (text_equal(blob->name, kinds[i].name))
			blob->kind = kinds[i].kind;
	if (blob_is_method(blob))
		read_method_header(jvm, header);
	return !jvm->sample->memory->failed && at <= header->code.start &&
	       span_contains(header->code, address) && header->code.end - at <= BLOB_SIZE_LIMIT;
}

/* The index of the first blob that ends above the address. */
static size_t first_above(const struct code_cache *cache, uint64_t address)
{
	size_t low = 0, high = cache->blobs.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (cache->blobs.items[middle]->header.code.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct blob *replace_overlapped(struct code_cache *cache, const struct blob *blob)
{
	const size_t first = first_above(cache, blob->header.code.start);
	size_t end = first;

	while (end < cache->blobs.count &&
	       cache->blobs.items[end]->header.code.start < blob->header.code.end)
		end++;
	drop_blobs(cache, first, end);
	vector_push(&cache->blobs, NULL);

	struct blob **slot = cache->blobs.items + first;

	memmove(slot + 1, slot, (cache->blobs.count - 1 - first) * sizeof(struct blob *));
	return *slot = memcpy(xmalloc(sizeof *blob), blob, sizeof *blob);
}

static bool is_same(const struct blob *old, const struct blob *new)
{
	return memcmp(&old->header, &new->header, sizeof new->header) == 0;
}

struct blob *code_cache_find(struct jvm *jvm, uint64_t address)
{
	struct code_cache *cache = &jvm->code;
	const struct epoch *epoch = &jvm->epochs.code;

	if (cache->blobs.count > BLOB_COUNT_LIMIT || cache->site_count > SITE_COUNT_LIMIT)
		code_cache_clear(cache);

	const size_t index = first_above(cache, address);
	struct blob *blob = index < cache->blobs.count ? cache->blobs.items[index] : NULL;

	if (blob && span_contains(blob->header.code, address) &&
	    proof_holds(jvm, epoch, &blob->proof))
		return blob;

	const uint64_t began = jvm->sample->now();
	struct blob new = { 0 };

	if (!read_blob(jvm, address, &new) || !epochs_poll(jvm))
		return NULL;

	const bool was_there = blob && is_same(blob, &new);

	if (!was_there)
		blob = replace_overlapped(cache, &new);
	return proof_renew(jvm, epoch, &blob->proof, began, was_there) ? blob : NULL;
}

bool blob_is_still_there(struct jvm *jvm, const struct blob *blob)
{
	struct blob now;

	return (epochs_poll(jvm) && epoch_has_sample(jvm, &jvm->epochs.code)) ||
	       (read_blob(jvm, blob->header.code.start, &now) && is_same(blob, &now));
}
