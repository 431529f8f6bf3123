/*
 * An ELF file that lies at a page's start inside another file, as a library in an APK does. Its
 * path is the outer file's with the offset added: "/data/base.apk!0x2000".
 */
#pragma once

#include "image/elf/elf.h"

/* The offset that a path ends in, or 0. `*outer_length` is the length of the rest. */
uint64_t embedded_offset(const char *path, size_t *outer_length);

/*
 * The ELF file, be it the whole of `fd` or embedded, that has code at an offset of `fd`; or NULL.
 * Only its first page is read where that holds the build-ID.
 */
struct elf_file *embedded_find(int fd, const char *path, uint64_t offset);
