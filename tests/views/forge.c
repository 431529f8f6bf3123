/*
 * forge BINARY ADDRESS...: writes a recording with one sample at each hexadecimal address of a
 * binary, so that code of other architectures can be annotated without running it.
 */
#include "image/elf/elf.h"
#include "libsample/writer.h"

#include <stdio.h>

static void write_out(struct writer *writer)
{
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };
	CLEANUP(buffer_fini) struct buffer bytes = { 0 };

	writer_take_chunk(writer, true, &chunk);
	chunk_append_file_header(&bytes);
	chunk_pack(&chunk, &bytes);
	fwrite(bytes.bytes, 1, bytes.size, stdout);
}

int main(int argc, char **argv)
{
	struct error error = { "usage: forge BINARY ADDRESS..." };
	CLEANUP(elf_file_freep)
	struct elf_file *file = argc > 2 ? elf_file_open(argv[1], &error) : NULL;

	if (!file) {
		error_print(&error);
		return 1;
	}

	CLEANUP(catalog_fini) struct catalog catalog;

	catalog_init(&catalog);

	CLEANUP(writer_freep) struct writer *writer = writer_new(&catalog);
	const struct counter counter = { catalog_intern_text(&catalog, "cycles"), .period = 1 };
	const struct image image = { IMAGE_FILE, file->arch, catalog_intern_text(&catalog, argv[1]),
				     catalog_intern_text(&catalog, file->build_id), file->size };
	struct event event = {
		EVENT_SAMPLE,
		.task = { 1, 1, catalog_intern_text(&catalog, "forged") },
		.sample = { catalog_intern_counter(&catalog, &counter), .count = 1, .period = 1 },
	};

	for (int i = 2; i < argc; i++) {
		struct frame frame = { .image = catalog_intern_image(&catalog, &image) };

		if (!elf_file_address_to_offset(file, strtoull(argv[i], NULL, 16), &frame.offset))
			return 1;
		event.sample.stack =
			catalog_push_frame(&catalog, 0, catalog_intern_frame(&catalog, &frame));
		writer_add(writer, &event);
	}
	write_out(writer);
	return 0;
}
