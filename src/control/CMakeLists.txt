part_module(control part_learn PkgConfig::cminpack)
