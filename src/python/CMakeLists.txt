install(TARGETS headrace LIBRARY DESTINATION headrace)
