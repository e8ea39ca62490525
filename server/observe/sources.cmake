find_file(GLYPHD_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js /usr/local/share/javascript/chart.js
  DOC "Chart.js 3, from the package libjs-chart.js" REQUIRED)

set(dashboard ${CMAKE_CURRENT_LIST_DIR}/dashboard)
glyphd_embed(kChartLibrary ${GLYPHD_CHART_JS})
glyphd_embed(kDashboardPage ${dashboard}/index.html)
glyphd_embed(kDashboardStyle ${dashboard}/style.css)
glyphd_embed(kDashboardCharts ${dashboard}/charts.js)
glyphd_embed(kDashboardFormat ${dashboard}/format.js)
glyphd_embed(kDashboardLibraries ${dashboard}/libraries.js)
glyphd_embed(kDashboardMain ${dashboard}/main.js)
glyphd_embed(kDashboardUsage ${dashboard}/usage.js)
