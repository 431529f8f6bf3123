/* The text of the files in page/ and svg/, which embed.awk turns into C while building. */
#pragma once

extern const char asset_page_style[];
extern const char asset_page_body[];
extern const char asset_page_script[];
extern const char asset_svg_style[];
extern const char asset_svg_script[];
