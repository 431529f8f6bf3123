/* The container of .eh_frame, as the LSB describes it: its entries, and the index over them. */
#pragma once

#include "image/elf/elf.h"

struct eh_frame {
	struct cursor bytes;
	uint64_t address;
	struct cursor index; /* the sorted pairs of .eh_frame_hdr, or empty */
	uint64_t index_base;
	uint8_t word_size;
};

/* A function's entry (FDE), together with the one that it shares with others (CIE). */
struct eh_entry {
	uint64_t start;
	uint64_t end;
	uint64_t code_factor;
	int64_t data_factor;
	uint64_t return_column;
	bool is_signal;
	struct cursor common_program;
	struct cursor program;
};

/* Empty if the file has none. It borrows the file's bytes. */
struct eh_frame eh_frame_of(const struct elf_file *file);

/* The next function's entry in `rest`, a part of the table's bytes. False at the end. */
bool eh_frame_next(const struct eh_frame *table, struct cursor *rest, struct eh_entry *entry);

/* The entry that holds an address. False if the index leads to none that can be read. */
bool eh_frame_find(const struct eh_frame *table, uint64_t address, struct eh_entry *entry);

/* By the index, where the first function that starts above the address does; or UINT64_MAX. */
uint64_t eh_frame_next_start(const struct eh_frame *table, uint64_t address);
