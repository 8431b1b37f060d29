# libdali.so and libdali_operators.so, which C clients link. They have DALI's sonames and symbol
# versions, and each of their functions is one jump into libheadrace.so.
#
# libheadrace.so itself exports those functions under other names, and needs neither library. So a
# process can hold it beside the real DALI, and neither takes the other's calls.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(jump "hint 34; b NAME")
else()
  set(jump "endbr64; jmp NAME@PLT")
endif()

# Adds `library`, with the functions that some headers declare. The other arguments are pairs of a
# header and its functions' symbol versions, separated by commas. New clients link to the first.
function(headrace_c_library library)
  set(source "")
  set(all_versions "")
  set(aliases "")
  while(ARGN)
    list(POP_FRONT ARGN header header_versions)
    string(REPLACE "," ";" header_versions ${header_versions})
    list(APPEND all_versions ${header_versions})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/${header})
    file(READ include/${header} text)
    string(REGEX MATCHALL "\n(DALI_API|DLL_PUBLIC) [^(]+" names "${text}")
    list(TRANSFORM names REPLACE ".*[ \n*]" "")
    foreach(name IN LISTS names)
      string(REPLACE NAME ${name}_impl body "${jump}")
      string(APPEND aliases "--defsym=${name}_impl=${name}\n")
      set(at @@)
      foreach(version IN LISTS header_versions)
        string(MAKE_C_IDENTIFIER jump_${name}_${version} label)
        string(APPEND source "asm(\".text; .globl ${label}; .type ${label}, %function; "
                             "${label}: ${body}; .size ${label}, . - ${label}; "
                             ".symver ${label}, ${name}${at}${version}, remove\");\n")
        set(at @)
      endforeach()
    endforeach()
  endwhile()
  list(REMOVE_DUPLICATES all_versions)
  list(JOIN all_versions " {};\n" versions)
  string(APPEND versions " {};\n")

  set(stem ${PROJECT_BINARY_DIR}/c_libraries/${library})
  file(CONFIGURE OUTPUT ${stem}.cc CONTENT "\${source}")
  file(CONFIGURE OUTPUT ${stem}.map CONTENT "\${versions}")
  file(CONFIGURE OUTPUT ${stem}.aliases CONTENT "\${aliases}")

  # Not LINKER:, which makes the file a word of its own that clang would then read itself.
  target_link_options(headrace PRIVATE -Wl,@${stem}.aliases)
  set_property(TARGET headrace APPEND PROPERTY LINK_DEPENDS ${stem}.aliases)

  add_library(${library} SHARED ${stem}.cc)
  target_include_directories(${library} INTERFACE include)
  target_link_libraries(${library} PRIVATE headrace)
  target_link_options(${library} PRIVATE LINKER:--version-script=${stem}.map LINKER:--as-needed)
  set_target_properties(${library} PROPERTIES INSTALL_RPATH $ORIGIN LINK_DEPENDS ${stem}.map)
endfunction()

headrace_c_library(dali dali/dali.h DALI_1.53.0,DALI_2.4.0 dali/c_api.h DALI_1.53.0,DALI_2.4.0
                   headrace/headrace.h HEADRACE_0.1)
# A linker exports from a program only what its libraries mention, so libdali.so mentions the entry
# point of plugins. Operators that are compiled into a client are then found as any others are.
target_sources(dali PRIVATE cmake/mention_entry_points.cc)
target_include_directories(dali PRIVATE include)
headrace_c_library(dali_operators dali/operators.h DALI_OPERATORS_1.53.0,DALI_OPERATORS_2.4.0)

# Builds that were written for DALI often link these too. What plugins call is in their headers.
foreach(library dali_core dali_kernels)
  set(source ${PROJECT_BINARY_DIR}/c_libraries/${library}.cc)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(${library} SHARED ${source})
endforeach()
