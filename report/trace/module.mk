libreport_a_SOURCES += report/trace/findings.h
