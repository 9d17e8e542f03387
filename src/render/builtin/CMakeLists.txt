part_module(builtin part_scene)
