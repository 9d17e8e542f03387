part_module(daemon part_govern PkgConfig::libuv PkgConfig::libmicrohttpd)
