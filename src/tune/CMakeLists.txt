part_module(tune part_govern PkgConfig::cminpack)
