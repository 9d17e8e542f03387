part_module(control part_base PkgConfig::cminpack)
