/*
 * One ELF file of any architecture, mapped into memory, with its headers checked once. It never
 * changes after opening, so any thread may read it. Pointers into it live as long as it does.
 *
 * Two spaces meet here: offsets in the file, which frames hold, and ELF addresses, which symbols,
 * CFI and DWARF use. The sections of a relocatable file (a kernel module) get the addresses that
 * the kernel's loader would give them, counted from MODULE_TEXT_ADDRESS.
 */
#pragma once

#include "arch/code.h"
#include "arch/id.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"
#include "image/elf/build_id.h"

#include <gelf.h>
#include <sys/stat.h>

enum {
	MODULE_TEXT_ADDRESS = 0x100000, /* not 0, which DWARF uses for discarded code */
};

struct elf_segment {
	uint32_t type;	/* PT_* */
	uint32_t flags; /* PF_* */
	uint64_t offset;
	uint64_t address;
	uint64_t file_size;
	uint64_t memory_size;
	uint64_t alignment;
};

struct elf_section {
	const char *name;
	uint32_t type; /* SHT_* */
	uint32_t link;
	uint32_t info;
	uint64_t flags; /* SHF_* */
	uint64_t address;
	uint64_t offset;
	uint64_t size;
	uint64_t alignment;
};

struct elf_file {
	char *path; /* where it was found, for messages */
	const uint8_t *bytes;
	size_t size;
	bool is_mapped;
	uint64_t modified_ns;
	uint64_t stamp;	 /* file_stamp() */
	uint32_t author; /* a uid, or ANY_USER */

	enum arch_id arch; /* ARCH_UNKNOWN for one that is named but not walked */
	uint16_t machine;  /* EM_* */
	uint16_t type;	   /* ET_* */
	uint8_t word_size;
	bool big_endian;
	bool has_section_headers; /* else `sections` are derived from the segments */
	bool is_debug_only;	  /* its code was left out, so its segments have no bytes */
	bool is_generated;	  /* one function of a JIT, from perf inject --jit */
	uint64_t entry;
	char build_id[BUILD_ID_TEXT_SIZE]; /* lower-case hexadecimal, or "" */
	VECTOR(struct elf_segment) segments;
	VECTOR(struct elf_section) sections; /* by their index in the file */
};

/* Also unpacks a file compressed with gzip, xz or zstd, as kernel modules often are. */
struct elf_file *elf_file_open(const char *path, struct error *error);

bool elf_starts_at(int fd, uint64_t offset);

/* Borrows the descriptor for the call. `path` is only a name, but see embedded.h. */
struct elf_file *elf_file_map(int fd, const char *path, struct error *error);

/* Takes over `bytes`, which came from malloc, even on failure. */
struct elf_file *elf_file_adopt(void *bytes, size_t size, const char *name, struct error *error);

/* From bytes compressed with gzip, xz or zstd. */
struct elf_file *elf_file_unpack(struct cursor packed, const char *name, struct error *error);

void elf_file_free(struct elf_file *file);
DEFINE_FREEP(elf_file);

/* A libelf handle over the same bytes, or NULL, for one thread. The caller ends it. */
Elf *elf_file_new_handle(const struct elf_file *file);

/* NULL if there is none, or if its bytes were left out of the file. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type);

/* ".debug_NAME" or its older compressed form, ".zdebug_NAME". */
const struct elf_section *elf_file_debug_section(const struct elf_file *file, const char *name);

/* As stored, so possibly compressed. Cursors have the file's byte order, and fail if empty. */
struct cursor elf_file_section_bytes(const struct elf_file *file,
				     const struct elf_section *section);

/* The bytes of the section that `link` names, such as the strings of a symbol table. */
struct cursor elf_file_linked_bytes(const struct elf_file *file, const struct elf_section *section);

/* From an offset to the end of the file. */
struct cursor elf_file_at_offset(const struct elf_file *file, uint64_t offset);

/* From an ELF address to the end of the segment, or in a module the section, that holds it. */
struct cursor elf_file_at_address(const struct elf_file *file, uint64_t address);

/* The whole segment that holds an ELF address; empty if there is none. */
struct code elf_file_code_at(const struct elf_file *file, uint64_t address);

bool elf_file_offset_to_address(const struct elf_file *file, uint64_t offset, uint64_t *address);
bool elf_file_address_to_offset(const struct elf_file *file, uint64_t address, uint64_t *offset);

/* The executable section that holds an ELF address, or NULL. */
const struct elf_section *elf_file_code_section(const struct elf_file *file, uint64_t address);

/* Gives the resident pages back to the system; they return when they are next read. */
void elf_file_release_pages(const struct elf_file *file);

static inline bool elf_section_is_code(const struct elf_section *section)
{
	return (section->flags & SHF_ALLOC) && (section->flags & SHF_EXECINSTR);
}

static inline uint64_t modified_ns(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec;
}

/* Unlike the mtime, no copy or build can set this. */
static inline uint64_t changed_ns(const struct stat *status)
{
	return (uint64_t)status->st_ctim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_ctim.tv_nsec;
}

/* A number for one state of one file. */
static inline uint64_t file_stamp(const struct stat *status)
{
	const uint64_t times = changed_ns(status) * 0x9e3779b97f4a7c15u + modified_ns(status);

	return times ^ (uint64_t)status->st_ino << 32;
}
