/*
 * usage: name_addresses FILE < ADDRESSES
 * Prints what a report would call each hexadecimal ELF address, so that tests can compare that
 * with binutils at any number of addresses and for any architecture. One line an address:
 * "ADDRESS", then for each function from the innermost a tab and "NAME FILE:LINE".
 */
#include "base/text.h"
#include "image/naming/symbolize.h"

#include <inttypes.h>
#include <stdio.h>

static image_id intern_image(struct catalog *catalog, const struct elf_file *file)
{
	const struct image image = {
		.kind = IMAGE_FILE,
		.path = catalog_intern_text(catalog, file->path),
		.build_id = catalog_intern_text(catalog, file->build_id),
		.size = file->size,
		.stamp = file->stamp,
	};

	return catalog_intern_image(catalog, &image);
}

static void print_places(const struct catalog *catalog, const struct frame_query *query)
{
	CLEANUP(buffer_fini) struct buffer line = { 0 };
	place_id id = query->place;

	do {
		const struct place *place = catalog_place(catalog, id);

		buffer_append_byte(&line, '\t');
		symbolize_append_name(&line, catalog, catalog_frame(catalog, query->frame), place,
				      NAME_RAW);
		buffer_printf(&line, " %s:%u", text_base_name(catalog_text(catalog, place->file)),
			      place->line);
		id = place->inlined_into;
	} while (id);
	printf("%" PRIx64 "%s\n", query->weight, buffer_text(&line));
}

int main(int argc, char **argv)
{
	AUTO_FREE char *path = argc == 2 ? realpath(argv[1], NULL) : NULL;
	struct error error = { .cause = "usage: name_addresses FILE < ADDRESSES" };
	CLEANUP(elf_file_freep) struct elf_file *file = path ? elf_file_open(path, &error) : NULL;

	if (!file) {
		error_print(&error);
		return 1;
	}
	CLEANUP(catalog_fini) struct catalog catalog;

	catalog_init(&catalog);
	CLEANUP(image_store_freep)
	struct image_store *store = image_store_new(&catalog, &(struct search){ 0 });
	CLEANUP(vector_fini) VECTOR(struct frame_query) queries = { 0 };
	struct frame frame = { .image = intern_image(&catalog, file) };

	for (uint64_t address; scanf("%" SCNx64, &address) == 1;)
		if (elf_file_address_to_offset(file, address, &frame.offset))
			vector_push(&queries,
				    (struct frame_query){ catalog_intern_frame(&catalog, &frame),
							  address });
	symbolize_frames(store, &(struct symbolize_options){ .inlines = true, .lines = true },
			 queries.items, queries.count);
	vector_for_each(query, &queries)
		print_places(&catalog, query);
	return 0;
}
