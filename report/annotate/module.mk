libreport_a_SOURCES += \
	report/annotate/annotate.c report/annotate/annotate.h \
	report/annotate/annotation.c report/annotate/annotation.h \
	report/annotate/disassembler.c report/annotate/disassembler.h \
	report/annotate/hits.c report/annotate/hits.h \
	report/annotate/listing.c report/annotate/listing.h \
	report/annotate/source_access.c report/annotate/source_access.h \
	report/annotate/source_text.c report/annotate/source_text.h
