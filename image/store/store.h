/*
 * Joins the catalog's images to files. It tells which image a mapping holds, finds that image's
 * binary again, and while recording saves what only this machine knows: kernel and JIT names in
 * the catalog, and binaries in the build-ID cache. One thread uses a store at a time.
 */
#pragma once

#include "image/binary.h"
#include "libsample/event.h"

struct image_store;

/* For reports. Both arguments are borrowed for the life of the store. */
struct image_store *image_store_new(struct catalog *catalog, const struct search *search);

/* For recording: mappings are those of processes that run on this machine now. */
struct image_store *image_store_new_live(struct catalog *catalog);

/* A live store then copies nothing into the cache. */
void image_store_skip_cache(struct image_store *store);

/* Its recording is read as it is made, so it saves the kernel's names sooner. */
void image_store_note_watcher(struct image_store *store);

/* Waits until the binaries that were being copied to the cache are there. */
void image_store_free(struct image_store *store);
DEFINE_FREEP(image_store);

struct catalog *image_store_catalog(const struct image_store *store);

/* Tells a store for reports when the next input was created and last written; each may be 0. */
void image_store_note_input(struct image_store *store, uint64_t born_ns, uint64_t written_ns);

/* Ends that input, whose events had times from `first` to `last` on its own clock. */
void image_store_end_input(struct image_store *store, uint64_t first, uint64_t last);

/* Tells a store for reports where the input was recorded; it takes every fact. */
void image_store_note_fact(struct image_store *store, const struct fact *fact);

/*
 * Fills `mapping->image`, if it is 0, for any mapping of process `pid`: a file, the vDSO,
 * anonymous code, or the kernel or a module in perf's spelling. It also sets `mapping->offset`
 * to what that kind of image counts from. A live store opens the file, so call it soon.
 */
void image_store_identify(struct image_store *store, uint32_t pid, struct mapping *mapping);

/* Whether code with no ELF file, which has replaced some of `old`, is a copy of what was there. */
bool image_store_is_moved_text(struct image_store *store, uint32_t pid,
			       const struct mapping *anonymous, const struct mapping *old);

/*
 * Tells the store when, on the input's clock, the next mappings were made. That shows whether a
 * file has been written since, or replaced by one with the same inode number.
 */
void image_store_note_time(struct image_store *store, uint64_t time_ns);

/* After a fork or exec at that time, which is 0 for a process that was found running. */
void image_store_note_start(struct image_store *store, uint32_t pid, uint64_t time);

/* When the main thread of a process has exited. */
void image_store_note_exit(struct image_store *store, uint32_t pid);

/* After an exec, or the exit of its last thread: later anonymous code is another image. */
void image_store_forget_process(struct image_store *store, uint32_t pid);

/* For reports, once all input is read: stores names for the JIT frames of other tools' files. */
void image_store_read_jit_files(struct image_store *store);

/* In a live store: whether a process with JIT code is running. */
bool image_store_follows_jit(const struct image_store *store);

/* The image that JIT code of a parent is in the child that it forks at that time. */
image_id image_store_inherit_jit(struct image_store *store, image_id image, uint32_t child,
				 uint64_t time);

/* The image's binary, which lives as long as the store, or NULL. Cheap after the first call. */
struct binary *image_store_binary(struct image_store *store, image_id image);

/*
 * For reports: whether the input gives the inode and generation of the very file that is the
 * image's binary. A recording that was made elsewhere, or before the file came here, cannot.
 */
bool image_store_ran_here(struct image_store *store, image_id image);

/* The ELF address, in image_store_binary(), of a frame's offset in any kind of image. */
bool image_store_address(struct image_store *store, image_id image, uint64_t offset,
			 uint64_t *address);

/* The rest is for live stores only. */

/* Opens a program before it is run, in case it deletes or replaces itself at once. */
void image_store_preload(struct image_store *store, const char *path);

/* Call it after each sample, so that the names of JIT code get their times. */
void image_store_note_sample(struct image_store *store, uint32_t pid, uint64_t time);

/* The image of an address in the running kernel, its modules or BPF programs. Never slow. */
image_id image_store_locate_kernel(struct image_store *store, uint64_t address, uint64_t *offset);

/* Whether kernel frames were seen whose addresses this user may not look up. */
bool image_store_kernel_is_hidden(const struct image_store *store);

/* Says that a later walk may reach any part of the image, so that all of it is saved. */
void image_store_keep(struct image_store *store, image_id image);

/*
 * Saves names and binaries for the catalog's new frames. Call it before each chunk is taken and
 * before catalog_forget_stacks(). Slow work goes on in another thread and its names come with a
 * later call, unless `wait` is set, as it must be before a file's last chunk.
 */
void image_store_save_names(struct image_store *store, bool wait);
