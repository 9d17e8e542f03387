part_module(scene part_base)
