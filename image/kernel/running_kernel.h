/*
 * The kernel that is being recorded, as images and stored symbols. Telling an address's image
 * needs only the start of the kernel and of each module; names are looked up afterwards, in
 * batches on another thread, and only for the addresses that were hit.
 */
#pragma once

#include "libsample/catalog.h"

/* The kernel's path may go on with the symbol that its offsets count from, if not _text. */
#define KERNEL_PATH "[kernel.kallsyms]"
/* Offsets count from 0, because the addresses of symbols were hidden. */
#define KERNEL_ANCHOR_NONE "0"

/* The image of BPF programs and trampolines, at their run-time addresses. */
#define KERNEL_GENERATED_PATH "[kernel.jit]"

#define KERNEL_NOTES_PATH "/sys/kernel/notes"

struct running_kernel;

/* `is_watched`: the recording is read as it is made. */
struct running_kernel *running_kernel_new(struct catalog *catalog, bool is_watched);
void running_kernel_free(struct running_kernel *kernel);

bool running_kernel_is_hidden(const struct running_kernel *kernel);

image_id running_kernel_locate(struct running_kernel *kernel, uint64_t address, uint64_t *offset);

/* Asks for a name. Images that running_kernel_locate() did not give are ignored. */
void running_kernel_note_hit(struct running_kernel *kernel, image_id image, uint64_t offset);

/* Stores the names that are ready, or with `wait` all of them. */
void running_kernel_save_names(struct running_kernel *kernel, bool wait);
