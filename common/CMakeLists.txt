tercet_part(common USES proto m Threads::Threads ${NNG_LIBRARY} PkgConfig::glib-2.0 PkgConfig::libcjson
            PkgConfig::libcrypto PkgConfig::libcurl PkgConfig::yaml-0.1 PkgConfig::libmicrohttpd
            PkgConfig::gnutls PkgConfig::libssl PkgConfig::libuv PkgConfig::libxxhash PkgConfig::nettle)
# A sanitizer brings a heap of its own.
if(NOT TERCET_SANITIZE)
  target_link_libraries(common PUBLIC PkgConfig::libtcmalloc_minimal)
  target_compile_definitions(common PRIVATE TERCET_TCMALLOC)
endif()
