# Installs the licences of the libraries that are compiled into ours or shipped with it, from the
# fetched sources or from Debian's packages. Further arguments go to install().
function(sw_install_notices folder)
  set(names fmt nlohmann_json CLI11 hwy mapbox_protozero cyan4973_xxhash tencent_rapidjson
    ben_strasser_fast_cpp_csv_parser)
  set(packages libfmt-dev nlohmann-json3-dev libcli11-dev libhwy-dev libprotozero-dev libxxhash-dev
    rapidjson-dev libfccp-dev)
  foreach(name package IN ZIP_LISTS names packages)
    FetchContent_GetProperties(${name} SOURCE_DIR fetched)
    if(fetched)
      file(GLOB notices ${fetched}/LICENSE* ${fetched}/license*)
    else()
      set(notices /usr/share/doc/${package}/copyright)
    endif()
    install(FILES ${notices} DESTINATION ${folder}/${name} OPTIONAL ${ARGN})
    unset(fetched)
  endforeach()
endfunction()
