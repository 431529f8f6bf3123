/* One image as the walker needs it: its code, and its tables, each opened on first use. */
#pragma once

#include "image/elf/eh_frame.h"
#include "image/elf/sframe.h"
#include "image/symbols/go_table.h"
#include "unwind/rules/cfi.h"
#include "unwind/rules/objects.h"

struct object {
	image_id image;
	const struct arch *arch;
	struct binary *binary;
	const struct elf_file *file;
	VECTOR(struct code) segments;
	struct code exidx;
	struct sframe sframe;
	void *notes;
	struct go_table go;
	bool is_go;

	struct eh_frame plain_rows;
	Elf *elf;
	Dwarf_CFI *eh_frame;
	bool tried_eh_frame;
	Dwarf *dwarf;
	bool tried_debug_frame;
	bool has_resident_pages;
};

struct object *object_new(image_id image, struct binary *binary, const struct arch *arch);
void object_free(struct object *object);

/* Each is NULL if the image has no such table. */
Dwarf_CFI *object_eh_frame(struct object *object);
Dwarf_CFI *object_debug_frame(struct object *object);

/* The point at an address, with no code yet. */
struct site code_point_site(const struct code_point *point, uint64_t address);

/* False if the image has no code there. */
bool object_site(struct object *object, const struct code_point *point, struct site *site);

/* Apart from the rest of a site, because it reads the image's symbols. */
void object_add_function(struct object *object, struct site *site);
