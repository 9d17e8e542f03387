part_module(batch part_base)
