part_module(base m)
