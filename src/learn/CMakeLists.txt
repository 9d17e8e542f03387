part_module(learn part_base)
