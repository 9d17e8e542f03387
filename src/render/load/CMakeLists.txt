part_module(load part_scene part_formats)
