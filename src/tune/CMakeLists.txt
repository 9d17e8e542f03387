part_module(tune part_govern PkgConfig::libpcre2-8 PkgConfig::cminpack)
