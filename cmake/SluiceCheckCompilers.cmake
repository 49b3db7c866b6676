# Sets <result> to an explanation if the compiler of one of the given languages cannot load the plugin, or else to "".
# SLUICE_LLVM_MAJOR is the version that the plugin is built for.
function(sluice_check_compilers result)
  set(${result} "" PARENT_SCOPE)
  set(C_driver clang-${SLUICE_LLVM_MAJOR})
  set(CXX_driver clang++-${SLUICE_LLVM_MAJOR})
  foreach(language C CXX)
    set(id "${CMAKE_${language}_COMPILER_ID}")
    set(version "${CMAKE_${language}_COMPILER_VERSION}")
    if(language IN_LIST ARGN AND NOT (id STREQUAL "Clang" AND version MATCHES "^${SLUICE_LLVM_MAJOR}\\."))
      string(CONCAT problem
        "Sluice is a plugin for clang ${SLUICE_LLVM_MAJOR}, but the ${language} compiler is ${id} ${version}. "
        "Configure a fresh build folder with -DCMAKE_${language}_COMPILER=${${language}_driver}.")
      set(${result} "${problem}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()
