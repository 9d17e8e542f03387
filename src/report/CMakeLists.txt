find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js /usr/share/nodejs/chart.js/dist)
if(NOT CHART_JS)
  message(FATAL_ERROR "Chart.js is missing: run `make setup`, install libjs-chart.js, or set CHART_JS to "
                      "a chart.min.js of version 3 or later.")
endif()
part_module(report part_study part_tune part_capture)
set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
file(GLOB page_files CONFIGURE_DEPENDS ${page}/*)
set_source_files_properties(assets.c PROPERTIES
  COMPILE_DEFINITIONS "CHART_JS=\"${CHART_JS}\";PAGE=\"${page}\""
  OBJECT_DEPENDS "${CHART_JS};${page_files}")
