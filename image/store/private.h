/* The inside of the image store, for the files that make it up and for the symboliser. */
#pragma once

#include "base/map.h"
#include "image/files/debuginfod.h"
#include "image/files/locate.h"
#include "image/jit/process.h"
#include "image/store/input_clock.h"
#include "image/store/store.h"

#define VDSO_PATH "[vdso]"

struct store_entry {
	struct binary *binary;
	bool was_sought;
	bool saw_other_build;

	uint64_t anchor;       /* the ELF address that a kernel's or module's offsets count from */
	uint64_t load_address; /* of a kernel or module in another tool's recording, or 0 */
	uint64_t inode;	       /* this and the next: of a file in another tool's recording, or 0 */
	uint64_t inode_generation;
	struct jit_process *jit;
	bool has_exited;    /* the process of a JIT image, within the input */
	image_id jit_image; /* for code in a file that is not ELF: its process's JIT image */
};

struct jit_start {
	image_id image;
	uint64_t time; /* on the input's clock; 0 if the process is older than the input */
};

struct image_store {
	struct catalog *catalog;
	struct search search;
	VECTOR(struct store_entry) entries; /* by image id */
	struct map jit_images;		    /* pid -> image */
	uint64_t next_jit_stamp;
	uint64_t mapping_time_ns; /* or 0 */
	struct key_set mapping_keys;
	VECTOR(image_id) mapping_images; /* by the id of the key */

	string_id host; /* of the input, where it says */
	string_id release;
	uint64_t began_ns; /* on the wall clock, or 0 */
	struct input_clock clock;
	struct map start_times;		     /* pid -> time of its last fork or exec in the input */
	VECTOR(struct jit_start) jit_starts; /* of the input's processes with JIT code */

	struct live_store *live; /* NULL in a store for reports */
	const struct store_mode *mode;
};

/* What recording and reporting do differently. A program links only the one that it uses. */
struct store_mode {
	/* 0 if the file turns out not to be ELF. */
	image_id (*identify_file)(struct image_store *store, uint32_t pid,
				  const struct mapping *mapping);
	image_id (*identify_vdso)(struct image_store *store, uint32_t pid,
				  const struct mapping *mapping);
	struct jit_process *(*start_jit)(struct image_store *store, uint32_t pid, image_id image);
	struct located (*locate)(struct image_store *store, image_id image);
	void (*finish)(struct image_store *store); /* may be NULL, as may the next */
	char *(*find_moved_text)(uint32_t pid, struct mapping *mapping);
};

struct image_store *store_new(struct catalog *catalog, const struct store_mode *mode);

/* Moves earlier entries only if the image is newer than all that were asked for before. */
struct store_entry *store_entry(struct image_store *store, image_id image);

/* The process whose names a JIT image has, or NULL. */
struct jit_process *store_jit_process(struct image_store *store, image_id image);

struct build store_build(const struct image_store *store, image_id image);

/* Gives an image the file that was found for it. */
void store_adopt_file(struct image_store *store, image_id image, struct elf_file *file);

/* Remembered for a file that is not ELF. */
#define NOT_ELF UINT32_MAX

/* A place in one state of one file. */
struct file_key {
	uint64_t device;
	uint64_t inode;
	uint64_t size;
	uint64_t version; /* its time of change, or its inode's generation */
	uint64_t offset;
};

/* Where the image that was found for a key is remembered; 0 at first. Valid until the next call. */
image_id *store_remembered_image(struct image_store *store, const char *path, struct file_key file);

/* The image of an ELF file, or with NULL of what the mapping alone says. */
image_id store_intern_image(struct image_store *store, enum image_kind kind,
			    const struct mapping *mapping, const struct elf_file *file);

/* Asks debuginfod for what the image lacks. If anything came, its binary must be read again. */
bool store_download(struct image_store *store, struct downloader *downloader, image_id image);

/* Whether the input says that it was recorded on this machine, under this kernel. */
bool store_was_recorded_here(const struct image_store *store);

/* The symbol that a kernel image's offsets count from. */
const char *store_kernel_anchor(const struct image_store *store, image_id image);
