libreport_a_SOURCES += report/tui/tui.h

if HAVE_NCURSES
libreport_a_SOURCES += \
	report/tui/annotation_pane.c \
	report/tui/browser.c report/tui/browser.h \
	report/tui/butterfly_pane.c \
	report/tui/flame_pane.c \
	report/tui/glyph.h \
	report/tui/list.c report/tui/list.h \
	report/tui/live_keys.c report/tui/live_keys.h \
	report/tui/panes.h \
	report/tui/possible.c \
	report/tui/table_layout.c report/tui/table_layout.h \
	report/tui/table_pane.c \
	report/tui/terminal.c report/tui/terminal.h \
	report/tui/text_pane.c \
	report/tui/threads_pane.c \
	report/tui/tui.c
else
libreport_a_SOURCES += report/tui/absent.c
endif
