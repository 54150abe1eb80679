tercet_part(common USES proto m Threads::Threads ${NNG_LIBRARY} PkgConfig::glib-2.0 PkgConfig::libcjson
            PkgConfig::libcrypto PkgConfig::libcurl PkgConfig::yaml-0.1 PkgConfig::libmicrohttpd
            PkgConfig::gnutls PkgConfig::libssl PkgConfig::libuv PkgConfig::libxxhash PkgConfig::nettle
            PkgConfig::libtcmalloc_minimal)
