part_module(progress part_base PkgConfig::libpcre2-8)
