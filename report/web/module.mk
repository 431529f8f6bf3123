libreport_a_SOURCES += \
	report/web/assets.h \
	report/web/box_tree.c \
	report/web/box_tree.h \
	report/web/heading.c \
	report/web/heading.h \
	report/web/name_forms.c \
	report/web/name_forms.h \
	report/web/page.c \
	report/web/page_clock.c \
	report/web/page_comparison.c \
	report/web/page_data.h \
	report/web/page_event.c \
	report/web/page_profile.c \
	report/web/page_sites.c \
	report/web/page_tables.c \
	report/web/page_tracks.c \
	report/web/svg.c \
	report/web/web.h

page_folder = $(srcdir)/report/web/page
page_styles = $(page_folder)/theme.css $(page_folder)/layout.css $(page_folder)/lists.css
page_body = $(page_folder)/body.html
# Each follows the modules that it imports.
page_scripts = \
	$(page_folder)/data.js $(page_folder)/dom.js $(page_folder)/format.js \
	$(page_folder)/memo.js $(page_folder)/tooltip.js $(page_folder)/state.js \
	$(page_folder)/match.js $(page_folder)/search.js $(page_folder)/colors.js \
	$(page_folder)/change.js $(page_folder)/fit.js \
	$(page_folder)/surface.js $(page_folder)/table.js $(page_folder)/tree.js \
	$(page_folder)/selection.js $(page_folder)/matches.js $(page_folder)/branch.js \
	$(page_folder)/boxes.js $(page_folder)/flame.js $(page_folder)/timeline.js \
	$(page_folder)/heap.js \
	$(page_folder)/functions.js $(page_folder)/neighbours.js $(page_folder)/source.js \
	$(page_folder)/summary.js $(page_folder)/profile.js $(page_folder)/bands.js \
	$(page_folder)/tracks.js $(page_folder)/tables.js $(page_folder)/main.js
svg_style = $(srcdir)/report/web/svg/flame.css
svg_scripts = $(page_folder)/fit.js $(page_folder)/match.js $(srcdir)/report/web/svg/flame.js
web_assets = $(page_styles) $(page_body) $(page_scripts) $(svg_style) $(svg_scripts)

report/web/assets.c: $(srcdir)/report/web/embed.awk $(web_assets)
	$(AM_V_GEN)$(MKDIR_P) report/web && $(AWK) -f $(srcdir)/report/web/embed.awk \
		name=asset_page_style $(page_styles) name=asset_page_body $(page_body) \
		name=asset_page_script $(page_scripts) \
		name=asset_svg_style $(svg_style) name=asset_svg_script $(svg_scripts) >$@.new && \
		mv $@.new $@

nodist_libreport_a_SOURCES = report/web/assets.c
CLEANFILES += report/web/assets.c
EXTRA_DIST += report/web/embed.awk report/web/page report/web/svg \
	package.json package-lock.json tsconfig.json eslint.config.js

include tests/views/module.mk
