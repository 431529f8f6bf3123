/* Completes an image with files from debuginfod, which are found and checked like any other. */
#include "image/store/private.h"

#include "base/text.h"

static bool fetch(struct image_store *store, struct downloader *downloader,
		  const struct build *build, enum download_kind kind)
{
	char *path = build_id_is_valid(build->build_id)
			     ? downloader_fetch(downloader, build->build_id,
						text_base_name(build->path), kind)
			     : NULL;

	if (path)
		vector_push(&store->search.downloads, path);
	return path;
}

static void fetch_shared_dwarf(struct image_store *store, struct downloader *downloader,
			       const struct elf_file *file)
{
	char build_id[BUILD_ID_TEXT_SIZE];
	struct build shared;

	if (!file || !dwarf_file_shared_build(file, &shared, build_id))
		return;
	CLEANUP(elf_file_freep)
	struct elf_file *at_hand = locate_shared_dwarf(&store->search, file, &shared);

	if (!at_hand)
		fetch(store, downloader, &shared, DOWNLOAD_DEBUG_FILE);
}

bool store_download(struct image_store *store, struct downloader *downloader, image_id image)
{
	const struct build build = store_build(store, image);
	struct binary *binary = image_store_binary(store, image);
	bool is_new = false;

	if (binary && binary_dwarf_file(binary))
		return false;
	if (!binary && catalog_image(store->catalog, image)->kind == IMAGE_FILE)
		is_new = fetch(store, downloader, &build, DOWNLOAD_EXECUTABLE);
	if (!fetch(store, downloader, &build, DOWNLOAD_DEBUG_FILE) && !is_new)
		return false;
	if (binary)
		binary_seek_debug_file_again(binary);
	store_entry(store, image)->was_sought = binary;
	binary = image_store_binary(store, image);
	if (binary)
		fetch_shared_dwarf(store, downloader, binary_dwarf_file(binary));
	return binary;
}
